"""Messages are written with flags. A Python caller reads them with keywords."""

import re

from portfolio.settings import GROUPS

# Quoted text is a user's own, or a command to type, and stays as it is.
_FLAG_OR_QUOTATION = re.compile(
    r"`[^`]*`|(?<!\w)'[^']*'(?!\w)"
    r"|(?<![\w-])(?P<flag>--[a-z][a-z-]*)"
    r"(?: (?P<next>[^\s']\S*?(?: \d\d:[\d:.]*\d)?)(?! \d\d:)(?=[.,;:]?(?:\s|$)))?"
)


def with_keywords(message: str) -> str:
    """`--kind returns` becomes `kind="returns"`, `--allow-jumps` becomes `allow_jumps=True`, and so on."""
    options = {option.flags[-1]: option for group in GROUPS for option in group.declared().values()}

    def respell(found: re.Match[str]) -> str:
        flag, following = found["flag"], found["next"]
        if flag is None:
            return found[0]
        declared, rest = options.get(flag), found[0].removeprefix(flag)
        name = declared.name if declared else flag[2:].replace("-", "_")
        if declared and declared.value.metavar is None:
            return f"{name}=True{rest}"
        is_prose = following is None or re.fullmatch(r"[a-z]+|\(.*", following)
        if is_prose and not (declared and following in declared.value.words):
            return f"`{name}`{rest}"
        return f'{name}="{following}"'

    return _FLAG_OR_QUOTATION.sub(respell, message)
