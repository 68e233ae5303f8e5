"""Approving the cases of `payables`, and checking what they did to its ERP."""

from collections import defaultdict


class Payables:
    def __init__(self, farm):
        self._farm, self.mission_id = farm, farm.mission("Payables")
        self._people = [farm.person("reviewer", self.mission_id) for _ in range(2)]
        self._addresses = sorted(it.person["email"] for it in self._people)
        self._tokens = [it.post("/api/tokens", json={"name": "Tests"}).json()["token"] for it in self._people]
        farm.http.put("/api/groups/finance", json={"members": self._addresses}).raise_for_status()

    def launch(self, number):
        """Launch a job that shares half of its invoices with the next one."""
        invoices = list(range(number * 3, number * 3 + 6))
        return self._farm.launch("payables", invoices, f"payables-{number}", mission_id=self.mission_id)

    def approve_all(self):
        """Have each person try to approve every question twice."""
        for question in self._farm.get("/inbox", limit=1000, mission_id=self.mission_id)["items"]:
            for token in sorted(self._tokens * 2):
                url, headers = (
                    f"/api/steps/{question['step_id']}/answer",
                    {"authorization": f"Bearer {token}"},
                )
                answer = self._farm.http.post(url, json={"approved": True}, headers=headers)
                if answer.status_code != 409:
                    answer.raise_for_status()

    def audit(self, job_ids):
        lines = dict.fromkeys(self._farm.effects_file.with_suffix(".erp").read_text().splitlines())
        by_supplier, invoices = defaultdict(list), range(len(job_ids) * 3 + 3)
        for _, what, invoice in map(str.split, lines):
            by_supplier[int(invoice) % 4].append((what, int(invoice)))
        booked = []
        for posts in by_supplier.values():
            # Under the lock, each booking is followed at once by its own payment or its own undo.
            assert [what for what, _ in posts[::2]] == ["book"] * len(posts[::2]), posts
            assert posts[1::2] == [("pay" if it % 3 else "unbook", it) for _, it in posts[::2]], posts
            booked += [it for _, it in posts[::2]]
        assert sorted(booked) == list(invoices)
        results = [case["result"] for it in job_ids for case in self._farm.cases(it)]
        assert results.count("duplicate") == len(results) - len(invoices)
        paid = [sorted(it) for it in results if isinstance(it, list)]
        assert paid == [self._addresses] * sum(bool(it % 3) for it in invoices)
