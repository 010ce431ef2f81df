"""A model card for any run, covering what TRIPOD+AI asks of a prediction model."""

from brainviz.model_card.content import model_card
from brainviz.model_card.parts import Card
from brainviz.model_card.render import card_html, write_model_card

__all__ = ["Card", "card_html", "model_card", "write_model_card"]
