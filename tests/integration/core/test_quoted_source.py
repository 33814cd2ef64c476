"""Ansible quotes variables and source lines in its errors. No password of a cluster file may be among them."""

import pytest

from tests.support import environments
from tests.support.ansible import playbook
from tests.support.checkout import ROOT
from tests.support.cores import core_or_skip

ROLES = sorted({path.name for path in ROOT.glob("roles/*")} - {"check_variables"})
MISTAKES = {
    "undefined": ('no_proxy: ["{{ misspelt }}"]', "'misspelt' is undefined"),
    "lookup": ("username: \"{{ lookup('file', 'missing') }}\"", "a template, a lookup or a vault value in it fails"),
    "braces": ('username: "sesame {{.Names}}"', "unexpected '.'"),
}


@pytest.fixture(params=["installed", "oldest_core", "newest_core"])
def run(request, tmp_path):
    core = request.param
    program = "ansible-playbook" if core == "installed" else core_or_skip(getattr(environments, core))

    def call(text, *args, name="play.yml"):
        (tmp_path / "play.yml").write_text(text)
        done = playbook(name, "-vvv", *args, cwd=tmp_path, program=program)
        assert "sesame" not in done.output
        return done

    return call


def cluster(last_line=""):
    return f"""
    rancher_cluster:
      name: prod
      proxy:
        http: http://proxy.example.com:8080
        password: sesame-open
        {last_line}""".rstrip()


def test_a_role_alone_names_the_template_that_fails_and_nothing_around_it(run):
    """One play for each mistake in each variable."""
    tasks = "".join(
        f"  - {{block: [import_role: {{name: drover.rancher.{role}}}], rescue: [meta: noop]}}\n" for role in ROLES
    )
    plays, causes = "", []
    for line, cause in MISTAKES.values():
        in_site = cluster(line).replace("rancher_cluster", "rancher_site") + "\n    rancher_cluster: {name: prod}"
        for given in (cluster(line), in_site):
            plays += f"- hosts: localhost\n  gather_facts: false\n  vars:{given}\n  tasks:\n{tasks}"
            causes.append(cause)
    done = run(plays)
    assert done.count("rescued") == len(ROLES) * len(causes)
    outputs = done.output.split("\nPLAY [")[1:]
    assert len(outputs) == len(causes)
    for output, cause in zip(outputs, causes):
        assert output.count(cause) >= len(ROLES) - 2  # two get the file through a filter, which has its own words


def test_so_does_a_playbook(run):
    done = run(cluster(MISTAKES["undefined"][0]), "-e", "@play.yml", name="drover.rancher.create")
    assert "rancher_cluster.proxy.no_proxy.0 cannot be read: 'misspelt' is undefined" in done.output


def test_a_mistake_in_the_file_is_still_told_by_a_role_that_derives_its_variables(run):
    play = (
        f"- hosts: localhost\n  gather_facts: false\n  vars:{cluster('usernam: svc')}\n  roles: [drover.rancher.node]"
    )
    assert "proxy.usernam" in run(play).output


@pytest.mark.parametrize("module", ["cluster", "node_check"])
def test_a_failing_task_is_not_shown_with_the_lines_above_it(run, module):
    task = f"  - drover.rancher.{module}: {{cluster: {{proxy: {{password: sesame-again}}}}}}"
    assert (
        run(f"- hosts: localhost\n  gather_facts: false\n  vars:{cluster()}\n  tasks:\n{task}\n").count("failed") == 1
    )
