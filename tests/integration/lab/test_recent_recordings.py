"""The stand-in against what real v2.11.16 and v2.15.0 servers and their vSphere drivers did."""

import json

import pytest
import yaml

from tests.contract.recording import URL
from tests.lab.rancher import standin
from tests.lab.rancher.releases import RELEASES
from tests.lab.rancher.vsphere import guest as guests
from tests.lab.replay import Replayer, load
from tests.support.checkout import ROOT

FOLDERS = {key: ROOT / "tests" / "data" / "recordings" / release.version for key, release in RELEASES.items()}
RECORDINGS = [(key, path.stem) for key, folder in FOLDERS.items() for path in sorted(folder.glob("*.jsonl"))]
GUESTS = [(key, kind) for key, folder in FOLDERS.items() for kind in json.loads((folder / "guests.json").read_text())]

VOLATILE = "uuid created createdTS *lastUpdateTime metadata.uid *creationTimestamp *resourceVersion *eneration"
BOOKKEEPING = """links actions sort filters createTypes details versions *finalizers *ownerReferences *generateName
    *labels *annotations namespaceId creatorId"""
# Fields and conditions that the stand-in lacks and the collection never reads.
NOT_MODELLED = """agentImage* authImage desired*Image allocatable capacity limits requested answers ?ksStatus gkeStatus
    appliedSpec appliedEnableNetworkPolicy clusterTemplate* defaultClusterRoleForProjectMembers istioEnabled nodeVersion
    *WorkerCount provider *.ignoreProxyEnvVars *.enableBrNetfilter *.rotateEncryptionKey backupConfig spec.backupConfig
    conditions.*Created conditions.No*Pressure conditions.InitialRolesPopulated conditions.CreatorMadeOwner
    conditions.*SecretsMigrated conditions.Connected"""
# v2.11 keeps these nulls through a patch.
NULLS = "*.chartValues *DrainOptions.ignoreDaemonSets *DrainOptions.*DrainHooks"
IGNORED = f"{VOLATILE} {BOOKKEEPING} {NOT_MODELLED} {NULLS}".split()
# The recorded servers had no Cluster API controller and no nodes, so nothing got further than this.
PROGRESS = {
    "a_controller_rewrites_a_new_cluster": ["status.conditions.[!R]*", "status.conditions.Re*"],
    "a_credential_in_use_cannot_be_deleted": ["status.conditions.[!R]*", "status.conditions.Re*"],
    "the_control_plane_gets_the_settings_and_a_snapshot_request": ["status"],
    "rke1_merges_updates_and_hides_passwords": ["conditions.Waiting.message"],
    "rke1_names_the_snapshot_that_it_starts": ["status", "state", "transitioning", "filename"],
}


@pytest.mark.parametrize(("version", "name"), RECORDINGS)
def test_the_stand_in_answers_as_recorded(version, name):
    with standin.start(version, pace="settled") as rancher:
        headers = {"admin": f"Bearer {rancher.token}", "user": f"Bearer {rancher.add_user()}"}
        replayer = Replayer(rancher, {URL: rancher.url}, [*IGNORED, *PROGRESS.get(name, ())])
        exchanges = load(FOLDERS[version] / f"{name}.jsonl")
        differences = {item["name"]: replayer.replay(item, headers[item["who"]]) for item in exchanges}
    lines = [f"{name} {path}: {pair}" for name, paths in differences.items() for path, pair in paths.items()]
    assert not lines, "\n".join(lines)


def comparable(user_data):
    """Without what the driver generates anew: its SSH key and the packed installer."""
    document = yaml.safe_load(user_data or "") or {}
    for user in document.get("users", [])[-1:]:
        assert user.pop("ssh_authorized_keys")[0].startswith("ssh-rsa ")
    for file in document.get("write_files", []):
        if file["path"] == guests.INSTALLER:
            # The recorded driver was one commit short of the release, which tightened this mode.
            del file["content"], file["permissions"]
    return document


@pytest.mark.parametrize(("version", "kind"), GUESTS)
def test_a_guest_receives_what_the_real_driver_delivered(version, kind):
    recorded = json.loads((FOLDERS[version] / "guests.json").read_text())[kind]
    is_rke2 = not RELEASES[version].has_rke1
    guest = guests.prepare(
        recorded["name"], recorded["config"], installer="exit 0" if is_rke2 else None, strict_yaml=is_rke2
    )
    assert guest.extra_config == recorded["extraConfig"]
    assert comparable(guest.user_data) == comparable(recorded.get("user-data"))
