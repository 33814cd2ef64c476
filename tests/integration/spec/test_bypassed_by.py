from tests.support.ansible import tasks


def test_in_a_playbook(tmp_path):
    that = [
        "'10.1.2.3' is drover.rancher.bypassed_by('10.0.0.0/8')",
        "'10.1.2.3' is not drover.rancher.bypassed_by('10.0.0.0/8', 'wget')",
        "'http://a.corp.test' is drover.rancher.bypassed_by(['x', 'corp.test'], client='Curl')",
        "'a.corp.test' is not drover.rancher.bypassed_by(none)",
    ]
    undefined = "'a' is drover.rancher.bypassed_by(mistyped)"
    run = tasks(tmp_path, [{"assert": {"that": that}}, {"assert": {"that": undefined}}])
    assert (run.count("ok"), run.count("failed")) == (1, 1), run.output
    assert "'mistyped' is undefined" in run.output
