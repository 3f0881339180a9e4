"""The words by which the titles of columns are known."""

import re

_ANY = "(id|name|label)?"
_FROM, _TO = "(source|src|from)", "(target|dst|dest|destination|to)"
# Titles are matched in lower case, without their spaces and punctuation.
_WORDS = {
    "edge": f"((hyper)?edges?|simplex|group){_ANY}",
    "node": f"(nodes?|vertex|vertices|members?|actor){_ANY}",
    "weight": f"(((hyper)?edge|link)?weights?|w){_ANY}",
    "direction": f"direction{_ANY}",
    "layer": f"(layer|relation|relationship|type){_ANY}",
    "source": f"({_FROM}(node|actor)?|node{_FROM}){_ANY}",
    "target": f"({_TO}(node|actor)?|node{_TO}){_ANY}",
    "end": f"((node|actor|vertex)(id)?[012abij]?|[ijuv]){_ANY}",  # a source or a target
    "source_layer": f"({_FROM}layer|layer{_FROM}|layer(id)?[1aiu]){_ANY}",
    "target_layer": f"({_TO}layer|layer{_TO}|layer(id)?[2bjv]){_ANY}",
    # In a table of nodes or layers. The first of the four kinds of label that fits gives the names.
    "id": "(node|layer|label)?id|node|layer",
    "label": "(node|layer)?label",
    "name": "(node|layer)?name",
    "any label": ".*label",
    "any name": ".*name",
    "entries": "((node|id|name|label)s?)++",  # above one entry a line
    # Above one edge a line: the titles of columns that hold members, and of those that do not.
    "members": "(node|vertex|member|actor|author|person|participant|user|item|name|source|target"
    "|src|dst)s?(id|name|list)?s?[0-9ab]?|from|to|vertices|hyperedges?|edges",
    "other": "(edge)?weights?|count|layer|time(stamp)?|date|year|direction|(edge|group)(id)?",
    "measure": "weight|count|rating|score|quantity|price|value|time(stamp)?|date|year",
    # The values of a column of directions.
    "way": "head|tail|in|out|input|output|source|target|from|to|sender|receiver|recipient"
    "|reactant|product|directed",
}


def role(title: str, *roles: str) -> str | None:
    """Return the first of `roles` that the title stands for, if any."""
    # "David" and "Madrid" are names, but "paper_id" and "paperId" are titles.
    is_id = "other" in roles and re.fullmatch(r"(.*[\W_])?(?i:id)|.*[a-z]I[dD]", title)
    word, fallback = re.sub(r"[\W_]", "", title.lower()), "other" if is_id else None
    return next((each for each in roles if re.fullmatch(_WORDS[each], word)), fallback)
