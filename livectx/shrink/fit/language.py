"""The words of questions in English, Korean and Japanese, and one form in which to compare text."""

import re
import unicodedata

HANGUL = "\uac00-\ud7af"
HAN = "\u3400-\u9fff\u3005"
HIRAGANA = "\u3041-\u309f"
KATAKANA = "\u30a1-\u30fa\u30fc"
LETTER = rf"[^\W{HANGUL}{HAN}{HIRAGANA}{KATAKANA}]"
"""A letter or digit of a script whose words take no attached particles."""

_ACCENTED = re.compile("[\u00c0-\u024f\u1e00-\u1eff]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ENGLISH_ENDING = re.compile(r"(?<=[a-z]{3})(?:ies|(?<=[sxh])es|(?<!s)s|ed|ing|e|y)\Z")

KOREAN_ENDING_STARTS = (
    "은는이가을를의에와과도만로으부까보한께랑하인입였예야라님씨된되됐했해할중들요엔서나처시"
)
"""The first syllables of particles, and of the endings that make a verb of a noun."""

STOP_WORDS = frozenset(
    """
    a about after all also am an and any anything are article as at be been before being between
    both but by can compare could data detail details did do document does doing during each entry
    entries ever every except find for from get give got had happen happened has have he hello her
    here hi him his how i if in info information into is it item items its just know let like list
    look many may me mention mentioned mentions much my near need no not now number of ok on one
    ones only or other our out over page per please record records result results row rows s said
    say says see she should show since so some t tell than thank thanks that the their them then
    there these they this those to under until up us value values want was we were what when where
    whether which while who whom whose why will with within without would yes you your
    何 誰 教 件 個 人 日 時 方 情報 場合 一覧 内容 全部 何件 何個 何人 何日 何時 何回
    """.split()
)
KOREAN_STOP_WORD = re.compile(
    "얼마|무엇|무슨|뭐|뭔|어디|언제|누구|누가|몇|알려|보여|찾아|말해|어떤|어느|어떻|어때|있|없"
    "|그리고|그럼|그중|대해|대한|관련|모두|전부|주세요|정보|목록|내용|[건개명][이인입야예]"
)

KOREAN_VERB = re.compile(r".*[아어야요까니줘해다려워봐돼죠래]")
"""A word that ends as a question does. It is searched for, but not missed if it is absent."""

COUNT = re.compile(
    r"how many|how often|number of|\bcount\b|몇 ?[건개명번곳권편대회일]|며칠|개수|건수|횟수"
    r"|\b수[는가를]|何[件個人回日冊本台社]|いくつ|件数|個数|人数|回数|の数"
)
SUM = re.compile(
    r"\b(?:total|sum|altogether|combined)\b|합계|총합|총액|\b총\b|合計|総額|総計",
)
MEAN = re.compile(r"\b(?:average|mean|avg)\b|평균|平均")
HIGHEST = re.compile(
    r"\b(?:(?:high|larg|bigg|great|long|strong|hott|warm|heavi|tall|deep|fast|lat|new|wett|windi"
    r"|prici|busi|rich)est|most|max|maximum|top|peak|best|last(?! name))\b"
    r"|최고|최대|최신|최근|마지막"
    r"|(?:가장|제일) (?:\S+ )?(?:[높크큰컸많길긴강센덥더늦]|비[싸싼쌌])\w*"
    r"|最[高大新多長後]|(?:一番|いちばん|最も)\w{0,6}?(?:高|大|多|長|強|暑|新)"
)
LOWEST = re.compile(
    r"\b(?:(?:low|small|few|short|weak|cold|cool|light|cheap|slow|earli|old|dri)est"
    r"|(?<!at )least|min|minimum|bottom|worst|first(?! name))\b|최저|최소|최초|처음"
    r"|(?:가장|제일) (?:\S+ )?(?:낮|작|적|싸|싼|쌌|저렴|짧|약|[춥추]|오래)\w*"
    r"|最[低小少短安古初]|(?:一番|いちばん|最も)\w{0,6}?(?:低|小|少|短|弱|寒|安|古)"
)
EXTREME = re.compile(
    r"\bthe [a-z]{3,}est\b(?<!quest)(?<!terest)(?<!forest)|가장|제일|一番|いちばん|最も"
)
RECENCY = re.compile(
    r"\b(?:latest|newest|oldest|earliest|recent\w*|first|last)\b(?! name)"
    r"|최근|최신|오래된|처음|최초|마지막|最新|最近|最初|最後|古い|新しい"
)
LINK = re.compile(r"url|link|address|website|링크|주소|リンク")
OVERVIEW = re.compile(r"summar\w+|overview|main points|요약|정리|개요|要約|概要|まとめ")
REFERS_BACK = re.compile(r"\b(?:th[eo]se|them|their|his|her|its?)\b|\b그|その|それ|彼")

PREPOSITION_BEFORE = re.compile(r"\b(?:in|from|near|by|about|mention(?:s|ing)?|contains?) \Z")
NEGATION_BEFORE = re.compile(r"(?:\b(?:not|non|except|excluding|other than)|n't)[ -](?:\w+ )?\Z")
NEGATION_AFTER = re.compile(r"\w{0,2} ?(?:아닌|않|제외|빼고|以外|ではない|でない|じゃない)")

COMPARISONS = [
    (
        ">=",
        r"at least|no less than|since|from|between|on or after|>=",
        r"(?:or|and) (?:more|later|after|above|higher|up\b)|이상|부터|이후|以上|以降|から",
    ),
    (
        "<=",
        r"at most|no more than|up to|until|through|on or before|<=",
        r"(?:or|and) (?:less|fewer|earlier|before|below|lower)|이하|까지|以下|まで",
    ),
    (
        ">",
        r"over|above|after|exceed\w*|(?:more|greater|higher|larger|longer|later) than|>",
        r"초과|[을를이가]? ?넘|보다 ?(?:크|큰|많|높|비)|を?超|より(?:大|多|高|後)",
    ),
    (
        "<",
        r"under|below|before|(?:less|fewer|lower|smaller|shorter|earlier|cheaper) than|<",
        r"미만|이전|보다 ?(?:작|적|낮|싼)|未満|より(?:小|少|低|安|前)",
    ),
]
"""Each operator, with its words before a number or a date, and its words after one."""

IMPLIED_FIELDS = [
    (r"cheap|expensive|pric[ie]|cost|how much|비[싸싼쌌]|저렴|\b[싼싸]|가격|금액|얼마|"
     r"値段|価格|金額|安|いくら", "price amount cost total 가격 금액 価格 金額"),
    (r"\bhot|warm|\bcold|cool|[덥춥]|더[운웠]|추[운웠]|기온|온도|暑|寒|気温", "temp 기온 気温"),
    (r"\bwhen|언제|いつ", "date time created updated published"),
    (r"longest|shortest|how long|\b긴|짧|長い|短い", "duration length"),
    (r"largest|biggest|smallest|\b큰|大き", "size amount total"),
    (r"strongest|weakest|규모|強い", "magnitude strength"),
    (r"oldest|youngest|나이|年齢", "age"),
    (r"popular|인기|人気", "views stars likes score popularity"),
    (r"\bbest|worst|rated|평점|評価", "rating score"),
    (r"수량|数量", "quantity qty"),
    (r"상태|状態|状況", "status state"),
]  # fmt: skip
"""Wordings that point at a field without its name, and the names that it tends to have."""


def normalize(text: str) -> str:
    """`text` in one Unicode form, with no accents on Latin letters, and spaces for underscores."""
    if not text.isascii():
        text = _ACCENTED.sub(_base_letter, unicodedata.normalize("NFKC", text))
    return text.replace("_", " ")


def _base_letter(found: re.Match[str]) -> str:
    return unicodedata.normalize("NFD", found[0])[0]


def fold(text: str) -> str:
    """The form in which texts are compared."""
    return normalize(text).lower()


def stem(word: str) -> str:
    """An English word without its ending, so that `prices` and `priced` are one."""
    return _ENGLISH_ENDING.sub("", word)


def name_words(name: str) -> list[str]:
    """The words of a field's name: `startTime` has `start` and `time`."""
    return re.findall(r"\w+", fold(_CAMEL_HUMP.sub(" ", name)))


def korean_stems(word: str) -> list[str]:
    """The word, then each start of it that a particle may follow, longest first."""
    ends = range(len(word) - 1, 1, -1)
    return [word, *(word[:end] for end in ends if word[end] in KOREAN_ENDING_STARTS)]
