"""What the lines around the numbers of a text recording say: its rate, its unit, its names."""

import re
from collections.abc import Iterator

from ...roles import name_key
from ...signals.beats import RATES
from ..tables.block import Block
from ..tables.cells import Row, is_word
from ..times import seconds_in
from .leads import STANDARD_LEADS, standard_name
from .units import COUNTS, MILLIVOLTS

_NUMBER = r"(?:\d+(?:[.,]\d+)?|(?<!\w)\.\d+)(?:e[-+]?\d+)?"
_HERTZ = r"k?hz|her[tc]\w+|гц|герц\w*|ヘルツ|赫兹|헤르츠|sps|samples ?(?:/|per) ?s\w*"
_SAMPLING = r"sampl\w* ?(?:rate|freq)|abtast|messrate|muestreo|chantillonnage|дискретизац|\bfs\b"
_FILTER = r"filt|pass\b|cut|notch|mains|line freq|band|netz|фильтр"
_STEP = r"interval|period|delta|\bdt\b"
_VOLTS = f"(?:{'|'.join(MILLIVOLTS)})s?"


class Preamble:
    def __init__(self, block: Block, below: list[Row]):
        rows = [*block.above, *below[:50]]
        self.written = [block.table.separator.join(row) for row in rows]
        self.lines = [name_key(line) for line in self.written]

    def _search(self, pattern: str) -> Iterator[re.Match]:
        return filter(None, (re.search(pattern, line) for line in self.lines))

    def rate(self) -> float | None:
        """From `Sample rate: 512`, `Interval= 0.005 s`, or in any language from `512 Hz`."""
        keyed = self._search(rf"(?:{_SAMPLING})[^\d]{{0,25}}?({_NUMBER}) ?(khz)?")
        rates = [_number(match[1]) * (1000 if match[2] else 1) for match in keyed]
        grouped = self._search(rf"(?:{_SAMPLING})\D{{0,25}}(\d\d?)[., ](\d{{3}})(?!\d)")
        rates += [float(match[1] + match[2]) for match in grouped]  # 1,000 Hz
        for match in self._search(rf"(?:{_STEP})\D{{0,20}}?({_NUMBER})\W*([^\W\d]*)"):
            if step := _number(match[1]) * (seconds_in(match[2] or "s") or 0):
                rates.append(round(1 / step, 6))
        others = {
            _number(match[1]) * (1000 if match[2] == "khz" else 1)
            for match in self._search(rf"({_NUMBER}) ?({_HERTZ})")
            if not re.search(_FILTER, match.string)
        }
        others = {rate for rate in others if rate > 60}  # not the mains
        rates += others if len(others) == 1 else ()
        return next((rate for rate in rates if RATES[0] <= rate <= RATES[1]), None)

    def unit(self) -> str:
        """From a line that ends in one, such as `Einheit: µV`. `10 mm/mV` and `2 mV` give none."""
        found = self._search(rf"[^\W\d]{{2}}[ :=,;(\[\"']+({_VOLTS})\W*$")
        return next((match[1] for match in found if "lead" not in match.string), "")

    def millivolts_a_count(self) -> float | None:
        """From `Resolution: 4.88 uV` or `2.5 µV/LSB`, or from `Gain: 200 adu/mV`."""
        size = rf"({_NUMBER}) ?({_VOLTS})\b"
        patterns = (
            rf"(?:resolution|lsb|scale|auflösung|^units?\b)\D*{size}",
            rf"{size} ?(?:/|per) ?(?!mm|cm|di?v)",
        )
        found = (match for pattern in patterns for match in self._search(pattern))
        sizes = [_number(m[1]) * MILLIVOLTS[m[2].removesuffix("s")] for m in found]
        gains = self._search(rf"({_NUMBER}) ?(?:{COUNTS}|units?|) ?(?:/|per) ?({_VOLTS})\b")
        sizes += [MILLIVOLTS[m[2].removesuffix("s")] / n for m in gains if (n := _number(m[1]))]
        return next(iter(sizes), None)

    def names(self, count: int) -> list[str] | None:
        """A list of as many names, such as `Columns: time, I, II`, or a lone lead's name."""
        for line in self.written:
            for listed in re.findall(r"\[([^\]]+)\]", line) or re.findall(r"[:=]+(.+)", line):
                names = [name.strip(" \"'") for name in re.split(r"[,;\t]", listed.strip("\t ,;"))]
                if 1 < count == len(names) and all(map(is_word, names)):
                    return names
            last = re.split(r"[,;:=\t]", line)[-1].strip(" \"'")
            if count == 1 and last != line and (lead := standard_name(last)) in STANDARD_LEADS:
                return [lead]
        return None


def _number(text: str) -> float:
    return float(text.replace(",", "."))
