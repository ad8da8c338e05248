"""Live registers by their definition, for plain gfx9 instructions whose first operand is their only result."""

import re


def registers(text, letter):
    found = set()
    for one, first, last in re.findall(rf"\b{letter}(?:(\d+)\b|\[(\d+):(\d+)\])", text):
        found |= set(range(int(one or first), int(one or last) + 1))
    return found


def reads_and_writes(text, letter):
    opcode, _, operands = text.partition(" ")
    if re.search("store|ds_write|s_cmp", opcode):
        return registers(operands, letter), set()
    first, _, rest = operands.partition(", ")
    is_partial = re.search("fmac|d16|writelane|_dpp", opcode) or "PRESERVE" in rest
    return registers(operands if is_partial else rest, letter), registers(first, letter)


def successors(texts, addresses):
    position = {address: at for at, address in enumerate(addresses)}
    for at, text in enumerate(texts):
        opcode, _, operand = text.partition(" ")
        own = [] if opcode in ("s_endpgm", "s_branch") or at + 1 == len(texts) else [at + 1]
        if "branch" in opcode:
            own.append(position[addresses[at] + 4 + 4 * ((int(operand) ^ 0x8000) - 0x8000)])
        yield own


def reached(after):
    seen, stack = {0}, [0]
    while stack:
        fresh = set(after[stack.pop()]) - seen
        seen |= fresh
        stack += fresh
    return seen


def count_live(texts, addresses, letter):
    """Before each instruction; None for one that nothing leads to."""
    after, uses = list(successors(texts, addresses)), [reads_and_writes(text, letter) for text in texts]
    live, has_changed = [set() for _ in texts], True
    while has_changed:
        before = list(live)
        for at in reversed(range(len(texts))):
            live[at] = uses[at][0] | set().union(*(live[following] for following in after[at])) - uses[at][1]
        has_changed = live != before
    seen = reached(after)
    return [len(own) if at in seen else None for at, own in enumerate(live)]


def producers(texts, addresses, letter):
    """Each (producer, consumer, register), by position. A value that the wave began with has the producer None."""
    after, uses = list(successors(texts, addresses)), [reads_and_writes(text, letter) for text in texts]
    seen, edges = reached(after), set()
    starts = [(at, number, after[at]) for at in seen for number in uses[at][1]]
    starts += [(None, number, [0]) for number in set().union(*(reads for reads, _ in uses))]
    for producer, number, stack in starts:
        stack, visited = list(stack), set()
        while stack:
            if (at := stack.pop()) not in visited:
                visited.add(at)
                edges |= {(producer, at, f"{letter}{number}")} if number in uses[at][0] else set()
                stack += after[at] if number not in uses[at][1] else []
    return edges
