"""Fit the model that reads Cyrillic, Greek and Vietnamese on top of PP-OCR's, and measure it.

    python benchmarks/fit_ocr.py draw WORK FONTS     drawn lines, as the features that PP-OCR gives of them
    python benchmarks/fit_ocr.py fit WORK            writes src/canon/models/local/ocr_scripts.npz
    python benchmarks/fit_ocr.py measure FONTS       pages in fonts that the fit has not seen

Each of the first two goes on where it was stopped. They need `torch`, `wordfreq` and `fonttools`. FONTS is a folder
with the Debian packages fonts-{noto-core,liberation2,dejavu,crosextra-carlito,freefont-ttf,open-sans,roboto-unhinted,
firacode,wqy-microhei}, and for `measure` fonts-{linuxlibertine,sil-gentium}. The words are from wordfreq's lists (Robyn
Speer, CC BY-SA 4.0), drawn at random, so the model learns letters and no sentences.
"""

import difflib
import io
import random
import re
import sys
import unicodedata
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from canon.models.local import ocr, ocr_scripts
from canon.models.local.ocr_scripts import LOOK_ALIKES, SQUARE, UNKNOWN

SHARDS, LINES_A_SHARD, EPOCHS, WIDTH, BATCH = 17, 500, 12, 192, 16
FEATURE_UNIT = 16
"""Features are kept as bytes, with this many steps to a standard deviation."""
LANGUAGES = {"ru": 18, "uk": 8, "bg": 3, "mk": 2, "vi": 26, "el": 11, "en": 6, "de": 2, "fr": 2, "pl": 2, "cs": 3}
LANGUAGES |= {"tr": 1, "ro": 1, "hu": 1, "pt": 1, "es": 1, "sv": 1, "lt": 1, "zh": 2, "ja": 1}
OTHER_SCRIPTS = ["ARABIC", "HEBREW", "HANGUL", "THAI", "DEVANAGARI", "ARMENIAN", "GEORGIAN", "TAMIL", "BENGALI"]
OTHER_SCRIPTS += ["ETHIOPIC", "KHMER", "TELUGU", "ARABIC", "HEBREW", "HANGUL"]
WORDS_OF = {"ARABIC": "ar", "HEBREW": "he", "HANGUL": "ko", "DEVANAGARI": "hi", "TAMIL": "ta", "BENGALI": "bn"}
RARE_CYRILLIC = "ёђјљњћџўєіїґѓќѕъэыщфцәғқңөұүһ"
VIETNAMESE = "".join(map(chr, range(0x1EA1, 0x1EFA, 2)))
LETTERS = (
    "abcdefghijklmnopqrstuvwxyzàáâãäåæçèéêëìíîïñòóôõöøùúûüýāăąćčďđēėęěğīįıłľńňőœřśşšșťțũūůűųźżžĩơư"
    + VIETNAMESE
    + "".join(map(chr, range(0x430, 0x450)))
    + RARE_CYRILLIC
    + "αβγδεζηθικλμνξοπρστυφχψωςάέήίόύώϊϋ"
)
SIGNS = "0123456789 .,:;!?()[]-–/%+=*&@#№§«»“”\"'$€£₽_<>ßİ"
SHAPE = str.maketrans({letter: shape.lstrip()[0] for shape in LOOK_ALIKES for letter in shape if letter != " "})
ALPHABET = ["", *sorted(set((LETTERS + LETTERS.upper() + SIGNS).translate(SHAPE))), SQUARE, UNKNOWN]
FIT_FONTS = r"Noto(?:Sans|Serif|Naskh|Looped)|Liberation|DejaVuS|Carlito|Free|OpenSans|Roboto|FiraCode-R|wqy"
TEST_FONTS = r"LinLibertine_R\.|LinBiolinum_R\.|Gentium-R\."


@cache
def fonts(folder: Path, names: str) -> dict[Path, set[str]]:
    from fontTools.ttLib import TTFont

    paths = (path for path in sorted(folder.rglob("*.[ot]t[fc]")) if re.match(names, path.name))
    usual = (path for path in paths if not re.search("Thin|Light|Black|Extra|Display|Math", path.name))
    return {path: set(map(chr, TTFont(path, fontNumber=0, lazy=True).getBestCmap())) for path in usual}


@cache
def vocabulary(language: str) -> list[str]:
    import wordfreq

    words = [word for word in wordfreq.top_n_list(language, 20_000) if not re.search(r"\d", word)]
    words = [re.sub("σ$", "ς", word) for word in words]
    return words[:5000] if language == "vi" else words


def figure(draw: random.Random) -> str:
    number = str(draw.randrange(10 ** draw.randint(1, 6)))
    form = draw.choice(["{}", "{}", "{}", "{}%", "№ {}", "{}.{}", "{},{}", "{}/{}", "{} 000", "{}.{}.2024", "{}-{}"])
    return form.format(number, draw.randrange(100))


def word_of(language: str, draw: random.Random) -> str:
    if draw.random() < 0.13:
        return figure(draw)
    words = vocabulary("en" if draw.random() < 0.04 else language)
    word = words[int(len(words) * draw.random() ** 3)]
    if draw.random() < 0.12 and language in ("ru", "uk", "mk", "vi"):
        at = draw.randrange(len(word))
        word = word[:at] + draw.choice(VIETNAMESE if language == "vi" else RARE_CYRILLIC) + word[at + 1 :]
    word = word.capitalize() if draw.random() < 0.2 else word
    forms = ["{},", "{}.", "{}:", "{};", "({})", "«{}»", "“{}”", "{} –", "{}" + draw.choice(SIGNS)]
    return draw.choice(forms).format(word) if draw.random() < 0.22 else word


def sample(folder: Path, draw: random.Random) -> tuple[str, str, Path] | None:
    """A line, what the model is to give for it, and a font that has its letters."""
    available = fonts(folder, FIT_FONTS)
    if draw.random() < 0.09:
        script = draw.choice(OTHER_SCRIPTS)
        letters = _letters_of(script)
        words = [
            draw.choice(vocabulary(WORDS_OF[script])) if script in WORDS_OF else "".join(draw.choices(letters, k=5))
            for _ in range(draw.randint(1, 4))
        ]
        text, label = " ".join(words), " ".join(UNKNOWN * len(words))
        if text.isascii() or re.search("[a-z]", text):
            return None
    else:
        [language] = draw.choices(list(LANGUAGES), list(LANGUAGES.values()))
        is_square = language in ("zh", "ja")
        text, length = word_of(language, draw), draw.choice([1, 12, 20, 20, 26]) // (1 + is_square)
        while len(text) < length:
            text += " " * (not is_square) + word_of(language, draw)
        text = " ".join((text.upper() if draw.random() < 0.16 else text).split())
        label = re.sub("[\u3040-\u9fff]", SQUARE, text).translate(SHAPE)
    fitting = [path for path, letters in available.items() if letters.issuperset(text)]
    weights = [
        (4 if "Liberation" in path.name else 1) * (1 if re.search("Ital|Obli", path.name) else 3) for path in fitting
    ]
    return (text, label, draw.choices(fitting, weights)[0]) if fitting and set(label) <= set(ALPHABET) else None


@cache
def _letters_of(script: str) -> list[str]:
    letters = (letter for letter in map(chr, range(0x530, 0x1800)) if letter.isalpha())
    return [letter for letter in letters if unicodedata.name(letter).startswith(script)][:80]


def worn(picture: Image.Image, size: float, draw: random.Random) -> np.ndarray:
    """As a scanner gives it: blurred, noisy, and either in black and white or as a JPEG."""
    grey = np.asarray(picture.filter(ImageFilter.GaussianBlur(draw.uniform(0, size / 32))), float)
    noise = np.random.default_rng(draw.getrandbits(32)).normal(0, draw.uniform(0, 10), grey.shape)
    if size > 24 and draw.random() < 0.2:
        return ((grey + noise > draw.uniform(130, 190)) * 255).astype(np.uint8)
    grey = grey * draw.uniform(0.7, 1) + draw.uniform(0, 30) + noise
    Image.fromarray(grey.clip(0, 255).astype(np.uint8)).save(
        saved := io.BytesIO(), "JPEG", quality=draw.randint(45, 95)
    )
    return np.asarray(Image.open(saved))


def features_of(text: str, path: Path, draw: random.Random) -> np.ndarray:
    size = draw.randint(19, 44)
    font = ImageFont.truetype(path, size)
    picture = Image.new("L", (int(font.getlength(text)) + 2 * size, 4 * size), 255)
    pen = ImageDraw.Draw(picture)
    for row in (-1, 0, 1) if draw.random() < 0.5 else (0,):  # The lines above and below may reach into its box.
        pen.text((size + 7 * row, size * (2.3 + 1.2 * row)), text, font=font, anchor="ls")
    left, top, right, bottom = pen.textbbox((size, 2.3 * size), text, font, anchor="ls")
    left, right = left - draw.uniform(0, 0.4) * size, right + draw.uniform(0, 0.4) * size
    top, bottom = min(top, 1.6 * size) - draw.uniform(0, 0.28) * size, bottom + draw.uniform(0, 0.3) * size
    tilt = draw.uniform(-0.06, 0.06) * size
    corners = np.array([(left, top), (right, top + tilt), (right, bottom + tilt), (left, bottom)], np.float32)
    line = ocr.straight_line(worn(picture, size, draw), corners)
    stretched = Image.fromarray(line).resize((max(16, round(line.shape[1] * draw.uniform(0.8, 1.1))), len(line)))
    return ocr.features(np.asarray(stretched))


def draw_lines(work: Path, folder: Path) -> None:
    work.mkdir(exist_ok=True)
    for shard in range(SHARDS):
        if (target := work / f"lines-{shard}.npz").exists():
            continue
        draw, labels, features = random.Random(shard), [], []
        while len(labels) < LINES_A_SHARD:
            if found := sample(folder, draw):
                labels.append(found[1])
                features.append(features_of(found[0], found[2], draw))
        steps = np.concatenate(features)
        if not (scale := work / "scale.npy").exists():
            np.save(scale, [steps.mean(axis=0), steps.std(axis=0) + 1e-3])
        mean, spread = np.load(scale)
        steps = ((steps - mean) / spread * FEATURE_UNIT).round().clip(-127, 127).astype(np.int8)
        np.savez(work / "part.npz", steps=steps, lengths=list(map(len, features)), labels=labels)
        (work / "part.npz").rename(target)


def fit(work: Path) -> None:
    import torch
    from torch import nn

    torch.manual_seed(0)
    lines = []
    for shard in map(np.load, sorted(work.glob("lines-*.npz"))):
        steps = torch.from_numpy(shard["steps"]).split(shard["lengths"].tolist())
        lines += zip(steps, (torch.tensor(list(map(ALPHABET.index, label))) for label in shard["labels"]), strict=True)
    lines.sort(key=lambda line: len(line[0]))
    batches = [lines[at : at + BATCH] for at in range(0, len(lines), BATCH)]
    # A letter's weights are its own plus those of its base letter and its accents, so that rare ones learn from others.
    parts = [{letter, *unicodedata.normalize("NFD", letter)} for letter in ALPHABET]
    has_part = torch.tensor([[float(part in own) for part in sorted(set().union(*parts))] for own in parts])
    first, last = nn.Linear(lines[0][0].shape[1], WIDTH), nn.Linear(WIDTH, has_part.shape[1])
    layers = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in ocr_scripts.REACHES)
    model = nn.ModuleList([first, layers, last])
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1.5e-3, total_steps=EPOCHS * len(batches), pct_start=0.1)
    if (saved := work / "state.pt").exists():
        for part, state in zip((model, optimiser, rates), torch.load(saved), strict=True):
            part.load_state_dict(state)
    for epoch in range(rates.last_epoch // len(batches), EPOCHS):
        losses = []
        for batch in random.Random(epoch).sample(batches, len(batches)):
            steps, labels = zip(*batch, strict=True)
            with torch.autocast("cpu", torch.bfloat16):
                state = first(nn.utils.rnn.pad_sequence(steps, batch_first=True).bfloat16() / FEATURE_UNIT).relu()
                state = nn.functional.dropout(state, 0.1)
                for layer, reach in zip(layers, ocr_scripts.REACHES, strict=True):
                    padded = nn.functional.pad(state, (0, 0, reach, reach))
                    state = state + layer(torch.cat([padded[:, : -2 * reach], state, padded[:, 2 * reach :]], 2)).relu()
                scores = nn.functional.linear(state, has_part @ last.weight, has_part @ last.bias)
            chances, sizes = (
                scores.float().log_softmax(2).transpose(0, 1),
                [list(map(len, one)) for one in (steps, labels)],
            )
            loss = nn.functional.ctc_loss(chances, torch.cat(labels), *sizes, zero_infinity=True)
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimiser.step()
            rates.step()
            losses.append(loss.item())
        torch.save([part.state_dict() for part in (model, optimiser, rates)], saved)
        print(f"epoch {epoch + 1}: loss {np.mean(losses):.3f}", flush=True)
    arrays = {"first": first.weight.T, "first_bias": first.bias}
    arrays |= {
        "layers": torch.stack([one.weight.T for one in layers]),
        "biases": torch.stack([one.bias for one in layers]),
    }
    arrays |= {"last": (has_part @ last.weight).T, "last_bias": has_part @ last.bias}
    weights = {name: array.detach().numpy().astype(np.float16) for name, array in arrays.items()}
    np.savez_compressed(ocr_scripts.WEIGHTS, scale=np.load(work / "scale.npy"), alphabet=ALPHABET, **weights)


def measure(folder: Path) -> None:
    """Pages of 12 lines at 200 dots an inch. A word counts if it is read exactly and in order, punctuation aside."""
    from canon.ingest.extraction import layout_of
    from canon.ingest.skipped import SkipError

    for language in ("ru", "uk", "el", "vi", "cs", "en"):
        draw, counts = random.Random(language), np.zeros(4, int)
        for path in fonts(folder, TEST_FONTS):
            words = [
                figure(draw) if draw.random() < 0.1 else draw.choice(vocabulary(language)[:3000]) for _ in range(84)
            ]
            text = "\n".join(" ".join(words[at : at + 7]).capitalize() for at in range(0, len(words), 7))
            picture = Image.new("L", (1700, 700), 255)
            ImageDraw.Draw(picture).text((100, 60), text, font=ImageFont.truetype(path, 32), spacing=12)
            Image.fromarray(worn(picture.rotate(draw.uniform(-1, 1), 3, fillcolor=255), 32, draw)).save(
                scan := io.BytesIO(), "PNG"
            )
            try:
                read = layout_of(scan.getvalue(), "image").text
            except SkipError:
                read = ""
            wanted, found = (re.findall(r"[^\W_]+", one) for one in (text, read))
            blocks = difflib.SequenceMatcher(None, wanted, found, autojunk=False).get_matching_blocks()
            right = [word for block in blocks for word in wanted[block.a : block.a + block.size]]
            counts += len(right), len(wanted), sum(map(str.isdigit, right)), sum(map(str.isdigit, wanted))
        print(
            f"{language}: {counts[0] / counts[1]:.1%} of {counts[1]} words; {counts[2]} of {counts[3]} figures",
            flush=True,
        )


if __name__ == "__main__":
    commands = {"draw": draw_lines, "fit": fit, "measure": measure}
    commands[sys.argv[1]](*map(Path, sys.argv[2:])) if sys.argv[2:] and sys.argv[1] in commands else sys.exit(__doc__)
