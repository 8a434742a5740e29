"""What was measured, against the goals."""


def table(found):
    """In Markdown; and whether every goal is met."""
    streams, peak, start = _streams(found), found["peak"], found["start"]
    rows = []

    def row(measure, ours, peers="", goal="", is_met=True):
        rows.append((measure, ours, peers, goal, ("yes" if is_met else "NO") if goal else ""))

    for measure, how, most in (
        ("Median latency added", "", 0.6),
        ("The same, with no pause between turns", ", no pause", 0.8),
    ):
        ours, theirs = _added(found, f"gateway{how}"), _added(found, f"litellm{how}")
        row(
            measure,
            f"{ours:.1f} ms ({ours / theirs:.2f}x)",
            f"{theirs:.1f} ms",
            f"at most {most}x",
            ours <= most * theirs,
        )
    row("The same, with memory off", f"{_added(found, 'off'):.1f} ms")
    row("The same, while an import is mined", f"{_added(found, 'importing'):.1f} ms")
    for measure, name, most in (
        ("Latency added at p95", "gateway", 50),
        ("The same, in session recovery", "session_recovery", 100),
        ("The same, in agent mode", "agent", 200),
    ):
        ours, theirs = _added(found, name, "p95"), f"{_added(found, 'litellm', 'p95'):.1f} ms" * (name == "gateway")
        row(measure, f"{ours:.1f} ms", theirs, f"under {most} ms", ours < most)
    for measure, name, least in (("Streams a second", "gateway", 8), ("The same, with memory off", "off", 25)):
        times, theirs = streams[name] / streams["litellm"], f"{streams['litellm']:.1f}"
        row(measure, f"{streams[name]:.0f} ({times:.1f}x)", theirs, f"at least {least}x", times >= least)
    row("The same, with memory on, until all is indexed", f"{found['streams']['gateway'][1]:.0f}")
    times = found["mem0"] / found["recall"]
    ours, theirs = f"{found['recall']:.1f} ms ({times:.1f}x as fast)", f"{found['mem0']:.0f} ms (Mem0)"
    row("Recall alone", ours, theirs, "at least 15x", times >= 15)
    row("The same, within the first row's requests", f"{found['recall in talk']:.1f} ms")
    larger = {
        "long": f"Latency added, {10 * found['messages']:,} messages",
        "crowded": "Latency added, 10,000 more users",
    }
    for name, measure in larger.items() if "long" in peak else ():
        times = _added(found, name) / _added(found, "gateway")
        row(measure, f"{_added(found, name):.1f} ms ({times:.2f}x)", "", "at most 2x the first row", times <= 2)
    row("Cache hit rate", f"{found['hit rate']:.1%}", "", "over 80%", found["hit rate"] > 0.8)
    row("Start", f"{start['gateway']:.1f} s", f"{start['litellm']:.1f} s", "under 2 s", start["gateway"] < 2)
    ours, theirs = _mb(peak["gateway"]), _mb(peak["litellm"])
    row("Peak resident memory, all processes", f"{ours:.0f} MB", f"{theirs:.0f} MB", "under 450 MB", ours < 450)
    row("The same, with 1,000 streams open", f"{_mb(peak['held']):.0f} MB")
    if "long" in peak:
        row("The same, on the two larger stores", f"{_mb(peak['long']):.0f} and {_mb(peak['crowded']):.0f} MB")
    for measure, (ours, form) in _mining(found["mining"]).items():
        row(measure, form.format(ours))
    row("Open streams held with no error", f"{found['held']:,}", "", "1,000", found["held"] >= 1000)
    short = f"{found['short']} of {found['remembered']:,}"
    row("Requests without full recall", short, "", "at most 5%", found["short"] <= 0.05 * found["remembered"])

    lines = [("Measure", "Gateway", "LiteLLM proxy", "Goal", "Met"), ("---",) * 5, *rows]
    alone = f"The provider alone: {found['median']['provider']:.2f} ms, and {streams['provider']:.0f} streams a second."
    stages = ", ".join(f"{name} {milliseconds:.1f}" for name, milliseconds in found["stages"].items())
    profile = f"The first row by stage, in ms: {stages}. Embedding a query alone: {found['embedding']:.1f}."
    notes = f"{alone} {found['planted']} requests had a planted answer.\n{profile}"
    return "\n".join([*(f"| {' | '.join(line)} |" for line in lines), "", notes]), all(one[-1] != "NO" for one in rows)


def compared(found, command):
    """This checkout beside another installation, in Markdown."""

    def column(name):
        seen, indexed = found["streams"][name]
        return {
            "Median latency added": (_added(found, name), "{:.1f} ms"),
            "Latency added at p95": (_added(found, name, "p95"), "{:.1f} ms"),
            "Median latency added, with no pause": (_added(found, f"{name}, no pause"), "{:.1f} ms"),
            "Latency added at p95, with no pause": (_added(found, f"{name}, no pause", "p95"), "{:.1f} ms"),
            "Streams a second": (seen, "{:.0f}"),
            "The same, until all is indexed": (indexed, "{:.0f}"),
            "Start": (found["start"][name], "{:.1f} s"),
            "Peak resident memory": (_mb(found["peak"][name]), "{:.0f} MB"),
        } | _mining(found["mining"][name])

    lines, theirs = [("Measure", "This checkout", f"`{command}`", "Ratio"), ("---",) * 4], column("other")
    for measure, (ours, form) in column("gateway").items():
        other = theirs[measure][0]
        lines.append((measure, form.format(ours), form.format(other), f"{ours / other:.2f}x"))
    # A gateway that recalls less is faster for it.
    short = ("{} of {:,}".format(*found["short"][name]) for name in ("gateway", "other"))
    lines.append(("Requests without full recall", *short, ""))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _mining(found):
    return {
        "Mining a turn, with its import and indexing": (found["turn"], "{:.1f} ms"),
        "Resident memory, after English only": (_mb(found["english"]), "{:.0f} MB"),
        "The same, after other languages too": (_mb(found["others"]), "{:.0f} MB"),
    }


def panels(found):
    def pair(figure):
        return {"Gateway": figure("gateway"), "LiteLLM proxy": figure("litellm")}

    return {
        "Median latency added, ms": pair(lambda name: _added(found, name)),
        "Latency added at p95, ms": pair(lambda name: _added(found, name, "p95")),
        "Streams a second (more is better)": {"Gateway, memory off": _streams(found)["off"]}
        | pair(_streams(found).get),
        f"Recall among {found['messages']:,} messages, ms": {"Gateway": found["recall"], "Mem0": found["mem0"]},
        "Start, s": pair(found["start"].get),
        "Peak resident memory, MB": pair(lambda name: _mb(found["peak"][name])),
    }


def _added(found, name, statistic="median"):
    return found[statistic][name] - found[statistic]["provider, no pause" if name.endswith("no pause") else "provider"]


def _streams(found):
    return {name: seen for name, (seen, _) in found["streams"].items()}


def _mb(mib):
    return mib * 2**20 / 10**6
