"""Reading e-mail: the words that its sender wrote, without headers, attachments, quoted replies and signatures."""

import email
import email.policy
import re
from collections.abc import Iterator
from email.message import EmailMessage
from email.utils import parseaddr
from typing import IO, NamedTuple

from dtgrams.corpus.files.limits import MAX_WORD_OR_PDF_BYTES, MIB
from dtgrams.corpus.text.markup import html_text
from dtgrams.corpus.text.quotations import own_words_of_mail
from dtgrams.errors import InputError

# A mailbox writes a line of the body that starts with `From ` as `>From `, which would pass for a quotation.
_ESCAPED_FROM = re.compile(rb"^>(>*From )")
# The line before each message of a mailbox has a sender and a time.
_MESSAGE_START = re.compile(rb"From \S+ .*\d\d:\d\d")


class Mail(NamedTuple):
    """A message's sender's address, its id, its whole body as plain text, and the sender's own part of that."""

    sender: str | None
    id: str | None
    body: str
    own_words: str


def read_mail(content: bytes) -> Mail:
    """Decode one message. Its plain body is preferred to its HTML one."""
    try:
        message = email.message_from_bytes(
            content.removeprefix(b"\xef\xbb\xbf"), EmailMessage, policy=email.policy.default
        )
        if not message.keys():
            raise InputError("this is not an e-mail, since it has no headers; if it is plain text, name it .txt")
        body = _body_of(message)
        _, address = parseaddr(str(message.get("From", "")))
        message_id = str(message.get("Message-ID", "")).strip("<> ")
    # The parser raises the last three for some malformed headers, and for parts that nest too deeply.
    except (LookupError, UnicodeError, AttributeError, TypeError, RecursionError) as error:
        raise InputError(f"the e-mail cannot be decoded ({error}); save its text as UTF-8 .txt") from error
    return Mail(address.lower() or None, message_id or None, body, own_words_of_mail(body))


def mailbox_messages(file: IO[bytes], path: str) -> Iterator[bytes]:
    """Yield each message of an mbox file. The module `mailbox` cannot read a stream, such as a compressed file."""
    message: bytearray | None = None
    while line := file.readline(MAX_WORD_OR_PDF_BYTES):
        if _MESSAGE_START.match(line):
            if message:
                yield bytes(message)
            message = bytearray()
        elif message is not None:
            message += _ESCAPED_FROM.sub(rb"\1", line)
            if len(message) > MAX_WORD_OR_PDF_BYTES:
                raise InputError(
                    f"{path}: a message has more than {MAX_WORD_OR_PDF_BYTES // MIB} MiB, which is the limit"
                )
        elif line.strip():
            raise InputError(f"{path}: this is not a mailbox, which starts with a line `From SENDER DATE`")
    if message:
        yield bytes(message)


def _body_of(message: EmailMessage) -> str:
    part = message.get_body(("plain", "html"))
    if part is None:
        return ""
    if encoding := part.get("Content-Transfer-Encoding"):
        # With a space after the encoding's name, the library would return the body undecoded.
        part.replace_header("Content-Transfer-Encoding", str(encoding).strip())
    payload = part.get_payload(decode=True)
    assert isinstance(payload, bytes)
    # Without a stated character set the library would assume ASCII, and replace every other letter in silence.
    charset = part.get_content_charset("utf-8")
    text = payload.decode("utf-8" if charset == "us-ascii" else charset).replace("\r\n", "\n").replace("\0", "")
    if part.get_content_subtype() == "html":
        return html_text(text, is_mail=True)
    if part.get_param("format") == "flowed":
        # A space at a line's end marks a break that the mail program made, unless the line starts a signature.
        space = "" if part.get_param("delsp") == "yes" else " "
        return re.sub(r"(?m)^(?!>|-- $)(.*) \n(?=[^>\n])", rf"\1{space}", text)
    return text
