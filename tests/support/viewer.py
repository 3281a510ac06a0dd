"""Asks a running warptrace view what its page would."""

import http.client
import json
import time
from urllib.parse import urlsplit


class Client:
    def __init__(self, process):
        self.process = process
        self.url = urlsplit(process.stdout.readline().strip())

    def get(self, path, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.url.port, timeout=30)
        connection.request("GET", path if path[:1] == "/" else self.url.path + path, None, headers)
        response = connection.getresponse()
        return response.status, response.read()

    def json(self, path):
        """Waits for an answer that is still being worked out."""
        while (answer := self.get(path))[0] == 202:
            time.sleep(0.02)
        assert answer[0] == 200, answer
        return json.loads(answer[1])


def slices_of(viewer, kind):
    """How many slices the tracks of that kind hold."""
    outline = viewer.json("outline")
    tracks = [track for group in outline["groups"] for track in group["tracks"]]
    lanes = {track["firstLane"] for track in tracks if track["kind"] == kind}
    totals = viewer.json(f"totals?from={-(10**15)}&to={10**15}&measures=work")["totals"]
    return sum(total["count"] for total in totals if total["lane"] in lanes)
