"""Run the process that `charts.py` starts, which reads a line of Vega-Lite and writes a line of JSON."""

import json
import signal
import sys

_IDLE_SECONDS, _CHART_SECONDS = 120, 15


def main() -> None:
    import vl_convert

    # Nothing handles the alarm, so it ends the process wherever it is.
    signal.alarm(_CHART_SECONDS)
    for line in sys.stdin:
        signal.alarm(_CHART_SECONDS)
        try:
            answer = {"svg": vl_convert.vegalite_to_svg(line, allowed_base_urls=[])}
        except ValueError as error:
            answer = {"error": str(error).split("\n")[:2][-1][:300]}
        print(json.dumps(answer), flush=True)
        signal.alarm(_IDLE_SECONDS)


if __name__ == "__main__":
    main()
