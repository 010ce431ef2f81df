"""The recurrent baseline."""

from torch import Tensor, nn

from brainviz.progression.reconstruction.windows import WindowNetwork

_WIDTH = 16


class ForwardRNN(WindowNetwork):
    """A GRU, shared by the regions, that predicts each missing frame from those before it."""

    before, after, batch, most_steps = 8, 0, 6, 1500

    def __init__(self) -> None:
        super().__init__()
        self.gru = nn.GRU(2, _WIDTH, batch_first=True)
        self.decoder = nn.Linear(_WIDTH, 1)

    def forward(self, inputs: Tensor, traits: Tensor) -> tuple[Tensor, Tensor]:
        states, _ = self.gru(inputs.flatten(0, 1))
        return self.decoder(states).view(inputs.shape[:-1]), inputs.new_zeros(())
