"""Tells prose that describes a problem or a wanted behaviour from an author's account of the cause and the work."""

import re

from legoflow_curator.domain.brief import Material
from legoflow_curator.languages.locator import words

SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b(?:e\.g|i\.e)\.)(?<!\b(?:vs|cf|eg|ie)\.)\s+(?=[A-Z`])")
_LEAST_WORDS = 12
_LONGEST_SUBJECT = 100
_A_REPORT = 4
"""So many sentences tell what happens now, in whatever words."""
_ENDED = re.compile(r"[.:!?]\W*$")
_CODE = re.compile(r"(?s)(`{3,}).*?\1")
_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"")
_ACCOUNT_HEADING = re.compile(
    r"(?i)\b(cause|analysis|diagnosis|fix(es)?|solution|implementation|approach|changes?|changed|how (?!to reproduce)"
    r"|test(s|ing|ed)?|verif\w+|validation|checklist|benchmarks?|environment|versions?|alternatives?|workaround)\b"
)

_EDIT = (
    "(use|switch|replac|mov|renam|refactor|extract|rewrit|rewrote|simplif|inlin|reus|drop|delet|remov|revert|clean|tid"
    "|updat|bump|modif|chang|address|appl|adjust|tweak|optimi[sz]|substitut|merg|split|guard|cast|cach|silenc|document"
    "|clarif|moderni[sz]|defin)(e|es|ed|y|ies|ied|s|ped|ing)?"
)
_NO_ORDER = (
    "when|whenever|if|unless|in|for|with|without|on|after|before|because|since|while|as|at|by|from|given|so|but|and|now"
    "|today|only|otherwise|then|here|like|unlike|once|until|(al)?though|where|also|not|all|of|under|inside|outside|even"
    "|add|allow|support|accept|reject|return|raise|throw|fix|prevent|let|show|run|call|try|consider|take"
)
_FROM_ANYONE = (
    # The cause
    r"root cause|caused by|^because of|the (cause|culprit|reason) (is|was)|(is|was) that the|the line|line \d+",
    # The work
    rf"^\W*(this |the change )?(also |instead,? |now |just |only |don't )?{_EDIT}",
    r"the (fix|solution|workaround|improvement)|(to|i|we) (fix|solve|avoid) (this|it|that)",
    r"fix(e[sd])? (this|it|that|both)|(i|we)('ve| have)? (added|changed|made|moved|removed|used|noticed|found)",
    r"(i|we)('ve| have)? (think|tried|ran)|while running|follow.?up|(next|previous|this|later) (commit|patch)",
    r"by (\w+ly |re-?)?(us|add|check|mov|call|replac|switch|remov|renam|cast|wrapp|pass|mak|chang|stor|copy|sett)ing",
    # The code's insides
    r"internal(ly)?|under the hood|helper|regex(p|es)?|variables?|refactor\w*|implementation",
)
_FROM_AN_AUTHOR = (
    # Themselves. A reporter says "I" too, and names what they called.
    r"we|us|our|i|my|imh?o|ftr|squashed|discovered|measured|\w*fuzz\w*|in practice|the (code|change)|this (fix|adds)",
    # Their deliberations
    r"perhaps|probably|maybe|it'?s possible|another time|technically|should(n't| not)? (be (affected|a breaking)|pose)",
    r"this (will|should|would) (fix|help|provide|make|improve)|should otherwise|hopefully|apparently",
    # An order, as a commit message gives it
    rf"(^\W*|(?<=; ))(?!({_NO_ORDER})\b)(?-i:[A-Za-z][a-z]+)(?<!ing)(?<!ly|ed)(?<![^s]s)"
    r" (the|an?|out|up|it|them|each|both)",
    r"^\W*(using|instead of|rather than|note|ensure|do not|check|validate|detect|make|enforce|returns|states|added)",
    # The work
    r"implement(s|ed)?|solved|solution|simplif\w+|clearer|cleaner|efficient\w*|defensive|ensures|checking|up front",
    r"now (it )?(validates|checks|calls|tracks|keeps|walks|computes)|uses|switch(es|ed)? to|moves|converted|wrapped",
    # The code's insides
    r"godoc|docstrings?|comments?|handler of|a call|call (to|in)|(is|are) (now )?(used|called)|due to|comes from",
    r"pointers?|fields?|structs?|branch(es)?|loops?|guards?|private|statement|code (path|generation)|embedded|std::\w+",
    r"inlin\w+|defer\w*|delegat\w+|forward\w*|store[sd]|cach(e[sd]|ing)|(re)?allocat\w+|dangling",
)
_ACCOUNT = re.compile(rf"(?i)(?<!\w)((?P<anyone>{'|'.join(_FROM_ANYONE)})|{'|'.join(_FROM_AN_AUTHOR)})(?!\w)")

_MEANS = re.compile(r"(?i)\b(uses|to use|by using|via)\b")
"""In a title, what follows is how the change was made."""

_DOES = (
    r"(return|accept|reject|yield|print|show|emit|report|render|match|allow|fail|crash|panic|warn)(s|es|k?ed|ted|ing)?"
    r"|(rais|produc|ignor|compar|preserv|pars|receiv|becom)(e|es|ed|ing)|throw(s|n|ing)?|threw|gives?|gave|hangs"
)
_BEHAVIOUR = re.compile(
    rf"(?i)\b({_DOES}|should(n't)?|must|expect\w*|instead of|rather than|wrong\w*|incorrect\w*|unexpected\w*|silently"
    r"|no longer|previously|currently|used to|lets|lo(ses|st)|can(not|'t)|(does|did)( not|n't)|no way to|prevents"
    r"|caus(e[sd]?|ing)|(result(s|ed|ing)|ends up) in|dropped)\b"
)
_AMISS = re.compile(
    r"(?i)\b(wrong\w*|incorrect\w*|unexpected\w*|invalid|silently|previous(ly)?|currently|today|used to|no longer|bug"
    r"|fail\w*|crash\w*|panic\w*|hangs|br(eaks?|oke|oken|eaking)|lo(ses|st)|dropped|ignore[sd]|missing|lacks?|otherwise"
    r"|too \w+|can(not|'t)|(does|did|is|was|are)( not|n't)|no way to|but"
    r"|returns|returned|gives|gave|raises|throws|gets?|got|actual(ly)?|instead|traceback|however"
    r"|(where|when|while) (it|they) should)\b"
)
_WANTED = re.compile(r"(?i)(?<!you )\b(should(n't)?|must|expected|(i|we) expect|would (like|be (nice|useful)))\b")
_CONTRAST = re.compile(rf"(?i)\b({_DOES})\b.*\b(instead of|rather than)\b")


def is_account_heading(heading: str) -> bool:
    return bool(_ACCOUNT_HEADING.search(heading))


def is_account(sentence: str, material: Material, *, is_title: bool = False, by_author: bool = False) -> bool:
    """Whether it tells why the bug arose, or what was done to the code. The change's author is held to more."""
    if words(sentence).intersection(material.secrets.inner_names):
        return True
    plain = _QUOTED.sub("X", sentence)
    # A list of commits is a list of orders, and those that add or fix something say no more than a title does.
    is_subject = not is_title and not _ENDED.search(sentence) and not _BEHAVIOUR.search(plain)
    has_sign = any(by_author or sign["anyone"] for sign in _ACCOUNT.finditer(plain))
    has_sign |= is_title and bool(_MEANS.search(plain))
    return has_sign or is_subject or (by_author and is_commit_subject(sentence))


def is_commit_subject(text: str) -> bool:
    return len(text) <= _LONGEST_SUBJECT and not _ENDED.search(text)


def says_what_is_wanted(sentence: str) -> bool:
    return bool(_WANTED.search(sentence))


def describes_behaviour(body: str, *, is_new: bool = False) -> bool:
    """`body` has no title. It must say what should happen, and, unless the thing `is_new`, what happens now."""
    prose = _QUOTED.sub("X", _CODE.sub(" ", body))
    sentences = SENTENCE_END.split(prose.strip())
    has_both = any(map(_CONTRAST.search, sentences))
    has_both |= bool(_WANTED.search(prose) and (is_new or len(sentences) >= _A_REPORT or _AMISS.search(prose)))
    return has_both and len(body.split()) >= _LEAST_WORDS
