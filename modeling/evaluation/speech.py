"""Word error rate: decoding recordings with PocketSphinx under a model. Needs the `speech` extra."""

import shutil
import subprocess
import tempfile
import wave
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from corpora.arrays.text_files import read_text
from corpora.tokeniser import split_words
from modeling.evaluation.statistics import Totals
from modeling.lm.files import save_model
from modeling.lm.ngram.model import NgramModel
from modeling.lm.training import Progress, no_progress
from turnloom_core.foundation.errors import UserError

SAMPLE_RATE = 16_000  # That of PocketSphinx's US English acoustic model.
LONGEST_ORDER = 5  # That PocketSphinx reads.
QUICK_SEARCH = {"maxhmmpf": 2000, "maxwpf": 10, "ds": 2, "topn": 2, "fwdflat": False}


class SpeechRecording(NamedTuple):
    samples: np.ndarray  # int16, one channel, at SAMPLE_RATE.
    words: list[str]


class Decoding(NamedTuple):
    errors: list[int]  # Substitutions, insertions and deletions in each recording.
    lengths: list[int]
    unpronounceable: int  # Words of the model that the recogniser's dictionary lacks, so it never hears.

    @property
    def totals(self) -> Totals:
        return np.array(self.errors), np.array(self.lengths)


def error_rate_from(errors: Any, words: Any) -> Any:
    return 100 * errors / words


def check_recogniser() -> None:
    if not (find_spec("pocketsphinx") and find_spec("jiwer")):
        raise UserError("Decoding speech needs the speech extra: pip install 'turnloom[speech]'.")


def check_synthesiser() -> None:
    if not shutil.which("flite"):
        raise UserError("Synthesising speech needs the program flite (on Debian: apt install flite).")


def read_recordings(folder: Path) -> list[SpeechRecording]:
    """Each NAME.wav in the folder, with its transcript NAME.txt."""
    files = {path.name.lower(): path for path in sorted(folder.iterdir()) if not path.name.startswith(".")}
    recordings = []
    for name, path in files.items():
        if name.endswith(".wav"):
            transcript = files.get(name.removesuffix("wav") + "txt")
            if not (words := split_words(read_text(transcript)) if transcript else []):
                raise UserError(f"{path} needs its words in {path.with_suffix('.txt').name}.")
            recordings.append(SpeechRecording(_read_wave(path), words))
    if not recordings:
        raise UserError(f"{folder} holds no .wav files.")
    return recordings


def synthesise(utterances: Sequence[list[str]]) -> list[SpeechRecording]:
    """Spoken by flite's voice rms, which is far easier to recognise than a person."""
    check_synthesiser()
    with tempfile.TemporaryDirectory() as folder:
        text, sound, recordings = Path(folder, "text"), Path(folder, "sound.wav"), []
        for words in utterances:
            text.write_text(" ".join(words) + ".\n", "utf-8")
            subprocess.run(["flite", "-voice", "rms", "-f", text, "-o", sound], check=True)
            recordings.append(SpeechRecording(_read_wave(sound), words))
    return recordings


def decode(
    model: NgramModel,
    recordings: Sequence[SpeechRecording],
    progress: Progress = no_progress,
    *,
    quick: bool = False,
) -> Decoding:
    """Case is ignored. `quick` narrows the search, which takes under half the time and suits clean speech."""
    check_recogniser()
    import jiwer

    decoder, unpronounceable = _decoder(model, QUICK_SEARCH if quick else {})
    errors = []
    for done, recording in enumerate(recordings):
        progress(done, len(recordings), "Decoding speech")
        decoder.start_utt()
        decoder.process_raw(recording.samples.tobytes(), full_utt=True)
        decoder.end_utt()
        heard = decoder.hyp().hypstr if decoder.hyp() else ""
        found = jiwer.process_words(" ".join(recording.words).lower(), heard.lower())
        errors.append(found.substitutions + found.insertions + found.deletions)
    return Decoding(errors, [len(recording.words) for recording in recordings], unpronounceable)


def _decoder(model: NgramModel, search: dict[str, Any]) -> tuple[Any, int]:
    import pocketsphinx

    if model.order > LONGEST_ORDER:
        raise UserError(f"PocketSphinx reads models up to order {LONGEST_ORDER}. Train one with --order 3.")
    sounds = _pronunciations(pocketsphinx.Config()["dict"])
    spoken = [word for word in model.vocabulary.real_words if word.lower() in sounds]
    if not spoken:
        raise UserError("The recogniser's US English dictionary has none of the model's words.")
    entries = [
        f"{word}{f'({number})' * (number > 1)} {phones}\n"
        for word in spoken
        for number, phones in enumerate(sounds[word.lower()], start=1)
    ]
    with tempfile.TemporaryDirectory() as folder:
        save_model(model.with_metadata(None, None), f"{folder}/model.arpa")
        Path(folder, "words.dict").write_text("".join(entries), "utf-8")
        decoder = pocketsphinx.Decoder(
            lm=f"{folder}/model.arpa", dict=f"{folder}/words.dict", loglevel="FATAL", **search
        )
    return decoder, len(model.vocabulary.real_words) - len(spoken)


@cache
def _pronunciations(path: str) -> dict[str, list[str]]:
    sounds: dict[str, list[str]] = {}
    for line in Path(path).read_text("utf-8").splitlines():
        word, phones = line.split(" ", 1)
        sounds.setdefault(word.partition("(")[0], []).append(phones)
    return sounds


def _read_wave(path: Path) -> np.ndarray:
    try:
        with wave.open(str(path)) as sound:
            rate, channels, width = sound.getframerate(), sound.getnchannels(), sound.getsampwidth()
            frames = sound.readframes(sound.getnframes())
    except (wave.Error, EOFError) as error:
        raise UserError(f"{path} is not a PCM WAV file. Save it as 16-bit PCM.") from error
    if width != 2 or not 8000 <= rate <= 384_000 or len(frames) < 2 * channels:
        raise UserError(f"{path} must hold 16-bit sound, sampled at 8,000 Hz or more.")
    samples = (
        np.frombuffer(frames, "<i2", len(frames) // (2 * channels) * channels)
        .reshape(-1, channels)
        .mean(axis=1)
    )
    if rate != SAMPLE_RATE:
        from scipy.signal import resample_poly

        samples = resample_poly(samples, SAMPLE_RATE, rate)
    return samples.clip(-32768, 32767).astype(np.int16)
