"""What the gateway adds to a request, alone and beside mining: python -m tests.benchmarks.latency [MESSAGES]"""

import http.client
import json
import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from tests.support import GatewayProcess, Provider, human, message

DATA = Path(__file__).parents[2] / "gateway/mine/training/data"
REQUESTS = 200


def timed(port, provider, user, texts, pause=0.0):
    """Milliseconds for each request, and how many went without full recall."""
    connection, times, degraded = http.client.HTTPConnection("127.0.0.1", port), [], 0
    for text in texts:
        body = json.dumps({"model": "scripted", "messages": [human(text)]})
        headers = provider.expect("Noted.").headers | {"X-User-Id": user}
        start = time.perf_counter()
        connection.request("POST", "/v1/chat/completions", body, headers)
        response = connection.getresponse()
        response.read()
        times.append((time.perf_counter() - start) * 1000)
        degraded += response.headers["X-Memory-Status"] == "degraded"
        time.sleep(pause)
    return times, degraded


def report(name, times, degraded=0):
    print(f"{name:34}{median(times):8.1f}{quantiles(times, n=20)[-1]:8.1f}{degraded:10}")


def main(stored):
    rows = [line.split("\t") for file in sorted(DATA.glob("*.tsv")) for line in file.read_text("utf-8").splitlines()]
    random.Random(0).shuffle(rows)
    questions = [text for label, text in rows if label == "request"]
    statements = [text for label, text in rows if label != "request"]
    records = [message(text, conversation=f"c{n // 20}") for n, text in enumerate(statements)]
    provider = Provider()
    with tempfile.TemporaryDirectory() as folder:
        gateway = GatewayProcess(provider, Path(folder), recall={"timeout": 2}).start()
        try:
            gateway.user("ana").load(records[:stored])
            print(f"{stored} messages stored; milliseconds{'median':>9}{'p95':>8}{'degraded':>10}")
            report("provider alone", *timed(int(provider.url.split(":")[2][:-3]), provider, "", questions[:REQUESTS]))
            report("through the gateway", *timed(gateway.port, provider, "ana", questions[:REQUESTS], 0.03))

            mining = []
            for at in range(100):
                gateway.user("bo").say(" ".join(statements[-4 * at - 4 :][:4]), f"c{at}")
                start = time.perf_counter()
                gateway.settle()
                mining.append((time.perf_counter() - start) * 1000)
            report("mining and indexing a turn", mining)

            gateway.user("cy").admin("POST", "/import", "".join(json.dumps(one) + "\n" for one in records).encode())
            report("the gateway, while it mines", *timed(gateway.port, provider, "ana", questions[-REQUESTS:], 0.03))
            assert gateway.admin("GET", "/status").json["pending_jobs"], "the import ended before the requests did"
        finally:
            gateway.stop()
            provider.close()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
