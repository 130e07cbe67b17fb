"""Prometheus's own checker on the daemon's metrics."""

import os
import urllib.request


def test_promtool_accepts_the_metrics(w):
    port = w.free_port()
    w.configure(f"[daemon]\nmetrics_address = 127.0.0.1:{port}")
    w.dimid("resolve", "platform", "a")
    w.dimid("resolve", "platform", "a")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://127.0.0.1:{port}/metrics") as response:
        text = response.read().decode()

    result = w.launch(os.environ["DIMID_PROMTOOL"], "check", "metrics", stdin=text).finish()
    assert result.stderr == ""
    assert "dimid_hits_total 1" in text.splitlines()
    assert 'dimid_request_seconds_count{path="miss"} 1' in text.splitlines()
