"""Learning a `Splitter` from the training split: from its tokens, or from its spans."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import regex

from ner_lightning.text.checksums import checksums
from ner_lightning.text.cuts import AFFIX_RULES, possible_cuts
from ner_lightning.text.document import Document
from ner_lightning.text.line_breaks import break_rules
from ner_lightning.text.normalisation import CleanText
from ner_lightning.text.spans import Span, outermost
from ner_lightning.text.splitter import IDEOGRAPH, Splitter, straight_quotes

_HAS_IDEOGRAPH = regex.compile(IDEOGRAPH)
_INNER_MARK = regex.compile(r"(?<=\w)[^\w\s](?=\w)")
_CLITIC = regex.compile(r"n't|'\p{Ll}{1,2}|\p{Ll}{1,4}'")
_BEFORE_FULL_STOP = regex.compile(r"(?<!\w)(\p{L}{1,8})\.$")
_LONGEST_RARE_ABBREVIATION = 6  # a longer word seen once has merely kept its full stop

# A needless cut costs little, since a model can join tokens, but it cannot undo a missing one.
# So a rule is kept if this share of its cuts are entities' edges. The same goes for joining lines.
_USEFUL_SHARE = 0.05
# Characters replace words when too many edges lie inside words. The longer the words, the more
# a model loses by that: the limit is this share of the edges for each character of a mean word.
_INNER_EDGES_PER_CHARACTER = 0.025
_FEWEST_INNER_EDGES = 10  # fewer are slips of the mouse

_Labelled = tuple[str, list[Span]]  # a text, and spans over its characters


def learn_from_tokens(counts: Mapping[str, int]) -> Splitter:
    """Take over a corpus's tokenisation rules, given how often each of its tokens occurs."""
    inner: Counter[str] = Counter()
    leading: Counter[str] = Counter()
    single: Counter[bool] = Counter()  # by whether the token holds an ideograph
    longer: Counter[bool] = Counter()
    for word, count in counts.items():
        (single if len(word) == 1 else longer)[bool(_HAS_IDEOGRAPH.search(word))] += count
        if not word.isalnum():
            inner.update(dict.fromkeys(_INNER_MARK.findall(word), count))
            if word[:1] in "#@$" and word[1:2].isalnum():
                leading[word[0]] += count

    def usually_attached(attached: Counter[str]) -> str:
        # A mark on its own was often set off by spaces, so it counts for less.
        return "".join(sorted(m for m, n in attached.items() if 2 * n > counts.get(m, 0)))

    return Splitter(
        characters=single.total() > 50 * longer.total(),
        ideographs=single[True] >= 10 * longer[True],
        joiners=usually_attached(inner).replace(".", "").replace(",", ""),
        leaders=usually_attached(leading),
        clitics=sorted(
            {
                straight_quotes(w)
                for w, n in counts.items()
                if n > 1 and _CLITIC.fullmatch(straight_quotes(w))
            }
        ),
        abbreviations=checksums(
            word[:-1]
            for word, count in counts.items()
            if word[-1:] == "."
            and word[:1].isalpha()
            and count > counts.get(word[:-1], 0)
            and (count > 1 or len(word) <= _LONGEST_RARE_ABBREVIATION or not word[:-1].isalpha())
        ),
    )


def learn_from_spans(documents: Sequence[Document], start: Splitter) -> Splitter:
    """Add to `start` what it takes for the training entities to be whole tokens of a sentence."""
    texts = [_cleaned(each, start) for each in documents]
    splitter = replace(start, joins=sorted({*start.joins, *_useful_joins(texts, start)}))
    titles = checksums(_titles(texts, splitter))
    splitter = replace(splitter, abbreviations=sorted({*start.abbreviations, *titles}))
    if splitter.characters:
        return splitter
    words: Counter[str] = Counter()
    edges: Counter[tuple[str, int]] = Counter()  # by word, and place inside it
    for text, spans in texts:
        offsets = [pair for sentence in splitter.offsets(text) for pair in sentence]
        words.update(text[a:b] for a, b in offsets)
        for edge in {edge for span in spans for edge in (span.start, span.end)}:
            a, b = offsets[bisect_right(offsets, edge, key=lambda pair: pair[0]) - 1]
            if a < edge < b:
                edges[text[a:b], edge - a] += 1
    if not edges:
        return splitter
    rules = _useful_rules(words, edges)
    plain_rules = {rule for rule in rules if not rule.startswith(AFFIX_RULES)}
    between_letters = sum(
        count for edge, count in edges.items() if plain_rules.isdisjoint(_rules_at(*edge))
    )
    all_edges = 2 * sum(len(spans) for _, spans in texts)
    word_length = sum(len(word) * count for word, count in words.items()) / words.total()
    limit = _INNER_EDGES_PER_CHARACTER * word_length * all_edges
    uncut = sum(count for edge, count in edges.items() if rules.isdisjoint(_rules_at(*edge)))
    # Where endings explain nearly all of them, as in Finnish, words serve better.
    if between_letters > max(limit, _FEWEST_INNER_EDGES) and uncut > 0.01 * all_edges:
        return replace(splitter, characters=True, marks_spaces=True)
    return replace(splitter, cuts=sorted({*splitter.cuts, *checksums(rules)}))


def _cleaned(document: Document, splitter: Splitter) -> _Labelled:
    """Rules are learned on the text that they will be applied to."""
    clean = CleanText(document.text, splitter.verbatim)
    spans = [
        Span(bisect_left(clean.places, start), bisect_left(clean.places, end), label)
        for start, end, label in document.spans
    ]
    return clean.text, spans


def _useful_joins(texts: Sequence[_Labelled], splitter: Splitter) -> set[str]:
    """Rules for the line breaks that end a sentence so far, though entities run over them."""
    if not any(len(text[a:b].splitlines()) > 1 for text, spans in texts for a, b, _ in spans):
        return set()
    breaks: Counter[str] = Counter()
    crossed: Counter[str] = Counter()
    for text, spans in texts:
        sentence_starts = {sentence[0][0] for sentence in splitter.offsets(text)}
        outer, lines, place = outermost(spans), [], 0
        for number, line in enumerate(text.splitlines(keepends=True)):
            if line.strip():
                lines.append((number, place + len(line) - len(line.lstrip()), line))
            place += len(line)
        for (earlier, _, above), (number, start, line) in pairwise(lines):
            if start in sentence_starts:
                rules = break_rules(above, line, number - earlier - 1)
                breaks.update(rules)
                before = bisect_left(outer, start, key=lambda span: span.start)
                if before and outer[before - 1].end > start:
                    crossed.update(rules)
    return {rule for rule, n in crossed.items() if n > 1 and n >= _USEFUL_SHARE * breaks[rule]}


def _rules_at(word: str, place: int) -> set[str]:
    return {rule for at, rule in possible_cuts(word) if at == place}


def _useful_rules(words: Mapping[str, int], edges: Mapping[tuple[str, int], int]) -> set[str]:
    hits: Counter[str] = Counter()
    for edge, count in edges.items():
        hits.update(dict.fromkeys(_rules_at(*edge), count))
    cuts: Counter[str] = Counter()
    for word, count in words.items():
        for _, rule in possible_cuts(word):
            if rule in hits:
                cuts[rule] += count
    return {
        rule
        for rule, count in hits.items()
        if count >= _USEFUL_SHARE * cuts[rule]
        and (count > 1 or not rule.startswith(AFFIX_RULES))  # one example makes no affix
    }


def _titles(texts: Sequence[_Labelled], splitter: Splitter) -> Iterator[str]:
    """Words whose full stop was taken for a sentence's end inside an entity: `Univ. Oslo`."""
    for text, spans in texts:
        dotted = [span for span in spans if "." in text[span.start : span.end - 1]]
        if not dotted:
            continue
        ends = [sentence[-1][1] for sentence in splitter.offsets(text)]
        for start, end, _ in dotted:
            for stop in ends[bisect_right(ends, start) : bisect_right(ends, end - 1)]:
                if word := _BEFORE_FULL_STOP.search(text[max(stop - 10, 0) : stop]):
                    yield word[1]
