"""Reads the annotations of a WebAnno TSV file by INCEpTION's rules, with none of voorval's code or leniency."""

import re


def split(cell, separator):
    return re.split(rf"(?<!\\){re.escape(separator)}", cell)


def read(content):
    """For each layer, its annotations: `start`, `end`, `values`, and `links` as roles with their targets' offsets."""
    header, _, body = content.partition("\n\n\n")
    assert body and not body.endswith("\n\n") and "\n\n\n" not in body
    columns = []
    for line in header.split("\n")[1:]:
        layer, *features = line.removeprefix("#T_SP=").split("|")
        columns += [(layer, feature) for feature in features]
    layers = {layer: [] for layer, _ in columns}
    by_id, on_token, slots = {}, {}, []
    for line in body.split("\n"):
        if not line or line.startswith("#Text="):
            continue
        address, offsets, _, *cells = line.split("\t")
        assert len(cells) >= len(columns)
        start, end = map(int, offsets.split("-"))
        for position in sorted(range(len(columns)), key=lambda position: sort_key(columns, position)):
            layer, feature = columns[position]
            if cells[position] == "_" or is_target(columns, position):
                continue
            stack = on_token.setdefault((address, layer), [])
            for level, item in enumerate(split(cells[position], "|")):
                value, number = re.fullmatch(r"(.*?)(?:(?<!\\)\[(\d+)\])?", item).groups()
                # What this token already has at this level wins, whatever the number says.
                if level == len(stack):
                    stack.append(by_id.get(number) or {"start": start, "values": {}, "links": []})
                    if number not in by_id:
                        layers[layer].append(stack[level])
                    stack[level]["end"] = end
                if number:
                    by_id[number] = stack[level]
                stack[level]["values"][feature] = value
            if position + 1 < len(columns) and is_target(columns, position + 1):
                slots.append((stack, feature, cells[position + 1], columns[position + 1][1]))
        for position, (layer, _) in enumerate(columns):
            if is_target(columns, position) and cells[position - 1] == "_" != cells[position]:
                assert not on_token.get((address, layer)), "a role column must carry its annotation's number"
    for stack, feature, cell, target_layer in slots:
        for annotation, item in zip(stack, split(cell, "|"), strict=True):
            targets = [] if item == "*" else [by_id[re.search(r"\[(\d+)\]", t)[1]] for t in split(item, ";")]
            assert all(any(target is known for known in layers[target_layer]) for target in targets)
            roles = split(annotation["values"][feature], ";") if targets else []
            annotation["links"] = [(role, t["start"], t["end"]) for role, t in zip(roles, targets, strict=True)]
    return layers


def is_target(columns, position):
    return position > 0 and columns[position - 1][1].startswith("ROLE_")


def sort_key(columns, position):
    """By the feature's name, which for a slot stands after the colon."""
    feature = columns[position][1]
    return feature.partition(":")[2].partition("_")[0] if feature.startswith("ROLE_") else feature
