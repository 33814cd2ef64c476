from tests.unit.rules.example import Example


def config(**settings):
    return {"hosts": {"git.example.com": "172.16.1.9"}, "rancher_overrides": {"spec": {"rkeConfig": settings}}}


SOUND = config(machineGlobalConfig={"kubelet-arg": ["max-pods=200"]})
EXAMPLES = {
    "spec/bad-override": Example(config(machineGlobalConfig={"kubelet-arg": {"max-pods": 200}}), SOUND),
    "rancher/field-dropped": Example(config(machineGlobalConfig={"kubelet-args": ["max-pods=200"]}), SOUND),
    "dns/hosts-ignored": Example(config(chartValues={"rke2-coredns": {"servers": [{"port": 53}]}}), SOUND),
}
