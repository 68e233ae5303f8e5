"""This feature shows how often people agree with an agent, and has the mission's Quality tab.

Start with `agreement.py`. The tab also leads to `features/replays`, `features/case_sets` and
`features/autonomy`.
"""
