"""What a notebook shows of a trace."""

from html import escape

FRAME_STYLE = "width: 100%; height: 760px; border: 1px solid #8884; resize: vertical"


def inline_html(title: str, first_screen: str, page: str) -> str:
    """The page is kept from the notebook's own. Where frames are removed, the text remains."""
    return (
        f'<pre style="white-space: pre-wrap">{escape(first_screen)}</pre>'
        f'<iframe title="The timeline of {escape(title)}" sandbox="allow-scripts"'
        f' allow="clipboard-write" style="{FRAME_STYLE}" srcdoc="{escape(page)}"></iframe>'
    )
