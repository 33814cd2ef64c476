from plugins.filter.job_stats import job_stats

WARNING = {"id": "etcd/even-count", "severity": "warning", "where": "pools", "message": "Two.", "fix": "Three."}
ERROR = {**WARNING, "id": "rancher/timeout", "severity": "error"}
PLANNED = {"name": "eu-prod", "id": "c-m-1", "changed": True, "plan": [{"name": "eu-prod"}], "plan_digest": "0123"}


def test_a_lone_preview_passes_on_the_id_the_findings_and_the_digest():
    stats = job_stats(PLANNED, "localhost", [{"findings": [WARNING]}], preview=True, alone=True)
    assert stats == {
        "rancher_report_eu_prod": {"format": 1, **PLANNED, "failed": False, "findings": [WARNING]},
        "rancher_cluster_id": "c-m-1",
        "rancher_findings": [WARNING],
        "rancher_plan_digest_eu_prod": "0123",
        "rancher_plan_digest": "0123",
    }


def test_a_real_run_and_a_failed_preview_bind_no_later_job():
    assert list(job_stats(PLANNED, "host")) == ["rancher_report_eu_prod"]
    assert list(job_stats(PLANNED, "host", preview=True, failed=True)) == ["rancher_report_eu_prod"]
    assert list(job_stats(PLANNED | {"failed": True}, "host", preview=True)) == ["rancher_report_eu_prod"]


def test_findings_come_once_and_worst_first_and_nothing_unnamed_passes():
    result = {"msg": "hunter2", "invocation": "hunter2", "findings": [WARNING, ERROR | {"evidence": "hunter2"}]}
    stats = job_stats(result, "a.host", [{"findings": [WARNING]}], failed=True)
    assert stats["rancher_report_a_host"]["findings"] == [ERROR, WARNING]
    assert "hunter2" not in str(stats)
