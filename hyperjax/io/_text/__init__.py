"""What the formats of text share: one sniffer, one tokenizer and one vocabulary of titles."""

from hyperjax.io._text._cells import Cells, is_integer, is_number, name_type, tidy
from hyperjax.io._text._lines import Lines
from hyperjax.io._text._options import MAX_DEPTH, Options, check_flags
from hyperjax.io._text._sniffer import Dialect, check_top, commented_titles, find_delimiter, sniff
from hyperjax.io._text._table import INCIDENCES, LINKS, PAIRS, Layout, Table
from hyperjax.io._text._tokenizer import Rows, tokenize
from hyperjax.io._text._vocabulary import role
