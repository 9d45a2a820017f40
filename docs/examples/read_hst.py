"""Prints the events of a .hst file, using nothing of heapsim. It follows docs/trace-format.md.

    zstd -dc app.hst | python3 read_hst.py
"""

import io
import sys

import cbor2

EVENTS = "thread clock checkpoint gc cohort foreground background space address".split()


def varints(column):
    value = shift = 0
    for byte in column:
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            yield value
            value = shift = 0


def add_folded(value, folded):
    return (value + ((folded >> 1) ^ -(folded & 1))) % 2**64


def deaths(block):
    """Yields (births before it, text)."""
    gaps, groups = (varints(block.get(key, b"")) for key in ("death_gaps", "death_groups"))
    masks = io.BytesIO(block.get("death_members", b""))
    at, group = 0, block["first_object"] // 64
    for form in block.get("death_forms", b""):
        at, group = at + next(gaps), add_folded(group, next(groups))
        members = 1 << form if form < 64 else int.from_bytes(masks.read(8), "little")
        if form == 66:
            yield at, f"free {group} x{members}"
        else:
            word = "soft" if form == 65 else "free"
            yield at, "\n".join(f"{word} {64 * group + i}" for i in range(64) if members >> i & 1)


def events(block):
    """Yields (births before it, deaths before it, text)."""
    keys = ("event_gaps", "event_death_gaps", "event_values")
    gaps, death_gaps, values = (varints(block.get(key, b"")) for key in keys)
    at, deaths_before, last = 0, 0, [0] * len(EVENTS)
    for kind in block.get("event_kinds", b""):
        at, deaths_before = at + next(gaps), deaths_before + next(death_gaps)
        last[kind] = add_folded(last[kind], next(values))
        role = f" {next(values)}" if EVENTS[kind] == "space" else ""
        yield at, deaths_before, f"{EVENTS[kind]} {last[kind]}{role}"


def print_block(block, shapes):
    count, column = block["births"], block.get("birth_shapes", b"")
    width = len(column) // max(count, 1)
    lines = [((at, before, 0), text) for at, before, text in events(block)]
    lines += [((at, i, 1), text) for i, (at, text) in enumerate(deaths(block))]
    for i in range(count):
        name, size = shapes[int.from_bytes(column[i * width : (i + 1) * width], "little")]
        lines.append(((i, float("inf"), 0), f"alloc {block['first_object'] + i} {size} {name}"))
    for _, text in sorted(lines, key=lambda line: line[0]):
        print(text)


def main():
    content = sys.stdin.buffer.read()
    source, types, shapes = io.BytesIO(content), [], []
    while source.tell() < len(content):
        item = cbor2.load(source)
        if "format" in item:
            print(item["format"], item["version"], item["basis"])
        types += [entry["name"] for entry in item.get("types", [])]
        numbers = varints(item.get("shapes", b""))
        shapes += [(types[kind], size) for kind, _site, _length, size in zip(*[numbers] * 4)]
        if "births" in item:
            print_block(item, shapes)
        if "end" in item:
            print("end", item["end"]["births"])


if __name__ == "__main__":
    main()
