"""A query parameter that a route does not have is never ignored in silence."""


def test_a_misspelt_filter_is_refused_and_another_unknown_one_gets_a_warning(shared_server):
    misspelt, unknown, known = (
        shared_server.http.get(f"/api/jobs?{it}=failed") for it in ("staus", "é%0D%0A_", "status")
    )

    assert (misspelt.status_code, "Did you mean 'status'?" in misspelt.json()["detail"]) == (422, True)
    assert (
        unknown.status_code,
        "so that was ignored. It takes after, agent" in unknown.headers["warning"],
    ) == (200, True)
    assert "warning" not in known.headers
