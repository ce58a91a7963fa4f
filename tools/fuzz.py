"""Fuzz one parser with atheris, from the seeds in tests/seeds.

Usage: python -m tools.fuzz FORMAT SECONDS FOLDER

FORMAT is vrml, x3d, gltf, fbx_binary, fbx_text, bvh, npz, unity or poses. It goes on after a
fault, and leaves one input for each kind in FOLDER, beside the corpus that it grows.
"""

import hashlib
import importlib
import pkgutil
import random
import re
import sys
import traceback
from pathlib import Path

import atheris

from tests.damage import SUFFIXES, assert_handled, seeds_of

PACKAGES = {"x3d": "vrml", "fbx_binary": "fbx", "fbx_text": "fbx"}
TOKEN = re.compile(rb"(?P<number>-?[0-9.]+(?:e-?[0-9]+)?)|[A-Za-z_][A-Za-z0-9_]*")
NUMBERS = b"0 1 2 3 7 -1 -9 0.5 1e-30 1e-320 1e15 1e30 -1e38 1e308 4294967295 nan inf".split()


def main(name, seconds, folder):
    folder = Path(folder) / name
    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)
    words = set()
    for seed in seeds_of(name):
        (corpus / seed.name).write_bytes(seed.read_bytes())
        words.update(re.findall(rb"[A-Za-z_][A-Za-z0-9_]{2,40}", seed.read_bytes()))
    words.update(NUMBERS)
    (folder / "words").write_bytes(b"".join(b'"%s"\n' % word for word in sorted(words)))

    package = f"engine.formats.{PACKAGES.get(name, name)}"
    for loaded in [each for each in sys.modules if each.startswith(package)]:
        del sys.modules[loaded]
    with atheris.instrument_imports(include=[package]):
        for module in pkgutil.iter_modules(
            getattr(importlib.import_module(package), "__path__", [])
        ):
            importlib.import_module(f"{package}.{module.name}")

    def try_input(data):
        file = folder / f"input{SUFFIXES[name]}"
        file.write_bytes(data)
        try:
            assert_handled(file)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            kind = f"{type(error).__name__} {place.filename} {place.name} {place.line}"
            saved = folder / f"fault-{hashlib.sha1(kind.encode()).hexdigest()[:8]}{file.suffix}"
            if not saved.exists():
                saved.write_bytes(data)
                print(f"FAULT {saved}\n{traceback.format_exc(limit=-4)}", flush=True)

    def mutate(data, most, seed):
        """Most changes of a byte only break the syntax, so half of ours swap whole tokens."""
        chance, tokens = random.Random(seed), list(TOKEN.finditer(data))
        if not tokens or chance.random() < 0.5:
            return atheris.Mutate(data, most)
        token = chance.choice(tokens)
        pool = NUMBERS if token["number"] else [t[0] for t in tokens if not t["number"]]
        return (data[: token.start()] + chance.choice(pool) + data[token.end() :])[:most]

    flags = [f"-max_total_time={seconds}", f"-dict={folder / 'words'}", "-timeout=60"]
    flags += [f"-artifact_prefix={folder}/", "-rss_limit_mb=3000", "-max_len=20000"]
    atheris.Setup([sys.argv[0], *flags, str(corpus)], try_input, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
