"""The text test that keeps other files from paying for libcst."""


def mentions_pallas(text: str) -> bool:
    return "pallas" in text
