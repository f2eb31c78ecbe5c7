"""What the standard analyser knows about English."""

_FUNCTION_WORDS = """
a an the this that these those some any each every either neither both all such no other another
i me my mine myself we our ours ourselves you your yours yourself yourselves
he him his himself she her hers herself it its itself they them their theirs themselves
what which who whom whose when where why how whether
am is are was were be been being have has had having do does did doing
can cannot could may might must shall should will would
and or but nor if then than because as so while although though unless until since
of at by for with about against between among into onto through during before after above below
to from up down in out on off over under upon within without via toward towards
not only very too also just there here again once more most much many few
i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he's he'd he'll she's she'd she'll
it's it'd it'll they're they've they'd they'll that's there's here's what's who's where's when's why's how's let's
isn't aren't wasn't weren't hasn't haven't hadn't doesn't don't didn't
can't couldn't mightn't mustn't shan't shouldn't won't wouldn't
"""

STOP_WORDS = frozenset(_FUNCTION_WORDS.split())

_ENDINGS = """
ing ings ingly ed edly ies ied ers ly ally ation ations ational ization izations izing ized izer ness nesses ment
ments ement ful fully fulness ous ously ousness ive ively iveness ivity ity ities ability ibility able ably ible ance
ence ancy ency ant ent ently ism ate ated ating ator ical ically icate icity alism ality alize ative tional
"""

ENDINGS = _ENDINGS.split()
"""What the stemmer takes off, more or less."""
