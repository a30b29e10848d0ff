"""Characters that stand for other letters: ligatures, and the private ones of MUFI and IMPACT."""

_STANDARD = """
    ĳ ij  ǆ dž  ǉ lj  ǌ nj  ǳ dz  æ ae  œ oe  ꜳ aa  ꜵ ao  ꜷ au  ꜹ av  ꜻ av  ꜽ ay  ꝏ oo  ꝡ vy  ꜩ tz  ᵫ ue  ỻ ll  ꭣ uo
    ꝛ r  ꝺ d  ꝼ f  ᵹ g  ꞃ r  ꞅ s  ꞇ t
"""
_PRIVATE = """
    E734 þs  E8AE or  E8B3 qr  E8BF que  E8C1 þr  E8C2 hr  E8C3 hr  E8C5 kr  E8C6 uu  E8C7 uu  E8C8 ue  E8C9 ue
    EAD0 gr  EAD1 qv  EAD2 gp  EADA st  EADC lz  EADD sz  EADE siz  EAF1 ae  EAF2 ao
    EBA0 sä  EBA1 sh  EBA2 si  EBA3 sl  EBA4 sö  EBA5 sp  EBA6 ss  EBA7 ssi  EBA8 ssl  EBA9 sti  EBAA str  EBAB sü
    EBAC sv  EBAD hs  EBAE ks
    EEC2 bb  EEC3 bg  EEC4 ck  EEC5 ct  EEC6 dd  EEC7 ey  EEC8 fä  EEC9 fj  EECA fr  EECB ft  EECC fü  EECD fy  EECE fft
    EECF ffy  EED0 fty  EED1 gg  EED2 gd  EED3 gd  EED4 gð  EED5 ns  EED6 pp  EED7 pp  EED8 tr  EED9 tt  EEDA tt
    EEDB ty  EEDC tz  EEDD pp  EEDE go
    EFA0 aa  EFA1 ae  EFA2 av  EFA3 af  EFA4 af  EFA5 ag  EFA6 al  EFA7 an  EFA8 an  EFA9 ap  EFAA ar  EFAB ar  EFAC aþ
    EFAD oc  EFAE ae  EFB9 or  EFBA orum  EFBB orum  EFDD oe  EFDE ao  EFDF aa
    F1BB ch  F1BC fö  F205 ao  F206 ao  F239 iz  F4F9 ll  F4FA sch  F4FB sj  F4FC sk  F4FD ss  F4FE ssk  F4FF sst
    F502 ch  F52C sp  E42C aͤ  E644 oͤ  E72B uͤ  E781 yͤ  E72D ů  E5B8 m̄  E5DC n̄  E5D2 m̃  F519 m̃
"""
JOINERS = "\u200c\u200d"
"""They only ask for a ligature, or forbid one."""
PRIVATE_LETTERS = (("\ue000", "\uefff"), ("\uf1bb", "\uf1bc"), ("\uf200", "\uf2df"), ("\uf4f9", "\uf5ff"))
"""The first and last of each range that holds letters, and no punctuation."""


def _pairs(table: str) -> list[tuple[str, str]]:
    cells = table.split()
    return list(zip(cells[::2], cells[1::2], strict=True))


LETTERS_OF = (
    {ord(ligature): letters for ligature, letters in _pairs(_STANDARD)}
    | {int(code, 16): letters for code, letters in _pairs(_PRIVATE)}
    | dict.fromkeys(map(ord, JOINERS), "")
)
"""For `str.translate`, on text whose case is folded. That has undone ﬁ, ﬅ and their like."""
