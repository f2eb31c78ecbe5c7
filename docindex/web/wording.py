"""The library's errors in the terms of the API and of the pages, whose users have no command line."""

from docindex.errors import DocindexError, InputError, NotFoundError, Step, with_notes

_NO_MODEL = "Rank by words, or ask whoever runs this server to provide the model."
_FOR_ANYONE = {
    Step.ADD_AS_DATES: "Whoever keeps the index can add {0} again as dates.",
    Step.FIT: "Whoever keeps the index can make one.",
    Step.EMBED: "Rank by words, or ask whoever keeps the index to give it vectors.",
    **dict.fromkeys([Step.FETCH_MODEL, Step.COPY_MODEL, Step.RESTORE_MODEL, Step.GIVE_EMBEDDER], _NO_MODEL),
}
_FOR_PROGRAMS = _FOR_ANYONE | {
    Step.LIST_DOCUMENTS: "/api/documents lists them.",
    Step.LIST_CLUSTERS: "/api/clusters lists them.",
    Step.FILTER_BY_SOURCE: "It is a source: /api/documents lists its documents, given the parameter source.",
    Step.USE_FILTER: "To filter by {0}, give the parameter {0}.",
    Step.NAME_DATE_FIELD: "To count by {1}, name a field of dates: {0}=date:{1}",
}
_FOR_PEOPLE = _FOR_ANYONE | {
    Step.LIST_DOCUMENTS: "It may have been removed or renamed.",
    Step.FILTER_BY_SOURCE: "It is a source. Choose it among the filters of the search page.",
    Step.USE_FILTER: "Choose one among the filters instead.",
}


def status_of(error: InputError | NotFoundError) -> int:
    return 400 if isinstance(error, InputError) else 404


def for_people(error: DocindexError) -> str:
    """A visitor may lift any filter, so a page lists the names that the API keeps from a filtered call."""
    return with_notes(error, _FOR_PEOPLE)


def for_programs(error: DocindexError) -> str:
    return error.worded(_FOR_PROGRAMS)
