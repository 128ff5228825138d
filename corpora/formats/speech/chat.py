"""TalkBank's CHAT. Only the speakers' own tiers are read."""

from corpora.documents import Markup
from corpora.formats.input_file import Format, InputFile
from corpora.formats.speech.speakers import transcript_reader


def _utterances(source: InputFile) -> list[tuple[str, str]]:
    tiers: list[list[str]] = []
    for line in filter(str.strip, source.document_lines()):
        if line.lstrip()[0] in "*%@":
            if line.startswith("*") and ":" not in line:
                raise source.error("a speaker's line needs a colon after the speaker's code.")
            tiers.append([line.strip()])
        elif tiers:
            tiers[-1].append(line.strip())
    spoken = (" ".join(tier)[1:].partition(":") for tier in tiers if tier[0].startswith("*"))
    return [(speaker, text.strip()) for speaker, _, text in spoken]


def recognises(source: InputFile) -> bool:
    return source.suffix == ".cha" or any(line.lower() in ("@utf8", "@begin") for line in source.first_lines)


read = transcript_reader(_utterances, Markup.CHAT)
FORMAT = Format("chat", "TalkBank CHAT (.cha)", "a file", read, recognises, whole_file=True)
