"""Remarks that link to another file of the result directory."""


class LinkedRemark(str):
    """A remark in which the HTML page links `file_name` to that file. The other formats print it as plain text."""

    file_name: str

    @classmethod
    def from_text(cls, text: str, file_name: str) -> LinkedRemark:
        """Return `text`, with a link on its first occurrence of `file_name`."""
        remark = cls(text)
        remark.file_name = file_name
        return remark
