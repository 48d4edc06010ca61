"""The second bottleneck: a residual vector quantizer between the encoder and the decoder.

Each frame becomes six tokens. Sixty bits cannot hold a whole pose to a centimetre, so, as in a
speech codec, they spell only how the frame differs from what the ones before it predict, in units
of the recent differences. A *point* is a latent in the space where that is done.
Shapes: B clips, T frames, S = LEAD_IN + T steps, n the latent's width.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from vector_quantize_pytorch import ResidualVQ

from ...errors import SataError
from . import tensor_files

WIDTH, LEVELS, CODES = 256, 6, 1024
LEAD_IN = 6  # steps before the first frame, to build it up from nothing
ORDER, TAPS = 3, 7  # the points that predict the next, and those that make one latent
_FIRST_SCALE, _LEAST_SCALE, _ADAPTING = 8.0, 0.035, 0.6
_SHAPING = 0.5  # of each error is asked of the next step, which moves it to where TAPS remove it
_BEAM = 128


def with_lead_in(frames: Tensor) -> Tensor:
    """The opening's mirror image, so that the first frame is reached at its own speed."""
    opening = torch.arange(LEAD_IN, 0, -1).clamp(max=frames.shape[1] - 1)
    return torch.cat([2 * frames[:, :1] - frames[:, opening], frames], dim=1)


class Prediction:
    """The points so far of B clips, and the origin and the unit of their next tokens."""

    def __init__(self, predictor: Tensor, clips: int) -> None:
        self.predictor, self.points = predictor, list[Tensor]()
        self.expected = predictor.new_zeros(clips, predictor.shape[1])
        self.scale = predictor.new_full((clips, 1), _FIRST_SCALE)

    def add(self, point: Tensor) -> None:
        surprise = (point - self.expected).norm(dim=1, keepdim=True) + _LEAST_SCALE
        self.scale = (self.scale * (surprise / self.scale) ** _ADAPTING).clamp(max=_FIRST_SCALE)
        self.points.append(point)
        recent = self.points[-ORDER:]
        self.expected = torch.cat(recent, dim=1) @ self.predictor if len(recent) == ORDER else point


class Tokenizer(nn.Module):
    projection: Tensor  # [n, WIDTH] with orthonormal rows, so its transpose leads back
    predictor: Tensor  # [ORDER * n, n]

    def __init__(self, latent: int, *, by_clustering: bool = False) -> None:
        """`by_clustering` starts the codebooks from the first vectors that they are given."""
        super().__init__()
        self.to_points, self.to_latents = (
            nn.Linear(latent, latent),
            nn.Linear(TAPS * latent, latent),
        )
        nn.init.zeros_(self.to_latents.weight)[:, TAPS // 2 :: TAPS].data.copy_(torch.eye(latent))
        nn.init.eye_(self.to_points.weight)
        self.register_buffer("projection", nn.init.orthogonal_(torch.empty(latent, WIDTH)))
        lags = torch.tensor([[0.0], [-0.4], [1.35]])
        self.register_buffer("predictor", torch.kron(lags, torch.eye(latent)))
        self.quantizer = ResidualVQ(
            dim=WIDTH,
            num_quantizers=LEVELS,
            codebook_size=CODES,
            kmeans_init=by_clustering,
            kmeans_iters=4,
            decay=0.96,
            dead_code_threshold_ratio=0.03,
            rotation_trick=False,
        )

    def forward(self, latents: Tensor) -> tuple[Tensor, Tensor]:
        """Latents [B, T, n] after the bottleneck, and the commitment loss.

        In training this moves the codebooks, and gradients pass straight through.
        """
        with torch.autocast(latents.device.type, enabled=False):
            goals = with_lead_in(self.to_points(latents))
            _, points, news = self.track(goals)
            commitment = self.commit(news + goals - goals.detach())
            return self.to_latents(neighbours(goals + (points - goals).detach())), commitment

    def commit(self, news: Tensor) -> Tensor:
        """Move the codebooks towards vectors [B, S, n]. Returns the commitment loss."""
        return self.quantizer((news @ self.projection).flatten(0, 1)[None])[2].mean()

    def encode(self, latents: Tensor) -> Tensor:
        """Tokens [B, S, LEVELS]."""
        return self.track(with_lead_in(self.to_points(latents)), _BEAM)[0]

    def decode(self, tokens: Tensor) -> Tensor:
        prediction = Prediction(self.predictor, len(tokens))
        for news in dequantize(self.codebooks(), tokens).unbind(1):
            prediction.add(prediction.expected + prediction.scale * news)
        return self.to_latents(neighbours(torch.stack(prediction.points, dim=1)))

    def codebooks(self) -> Tensor:
        """[LEVELS, CODES, n]: the codes, projected back."""
        return self.quantizer.codebooks @ self.projection.T

    @torch.no_grad()
    def track(self, goals: Tensor, beam: int = 1) -> tuple[Tensor, Tensor, Tensor]:
        """The tokens that follow points [B, S, n], where they get to, and what they stood for."""
        prediction, codebooks = Prediction(self.predictor, len(goals)), self.codebooks()
        tokens, news, owed = [], [], torch.zeros_like(goals[:, 0])
        for step, point in enumerate(goals.unbind(1)):
            goal = point + _SHAPING * owed * (step > LEAD_IN)
            news.append((goal - prediction.expected) / prediction.scale)
            tokens.append(nearest(codebooks, news[-1], beam))
            prediction.add(
                prediction.expected + prediction.scale * dequantize(codebooks, tokens[-1])
            )
            owed = goal - prediction.points[-1]
        return torch.stack(tokens, 1), torch.stack(prediction.points, 1), torch.stack(news, 1)

    def fingerprint(self) -> str:
        return tensor_files.digest({"codebooks": self.quantizer.codebooks.half()})

    def save(self, folder: Path, name: str, base: str) -> None:
        """`base` is the fingerprint of the weights whose latents it reads."""
        tensors = {k: v for k, v in self.state_dict().items() if not k.startswith("quantizer")}
        tensors["codebooks"] = self.quantizer.codebooks.half()
        tensor_files.save(tokens_file(folder, name), "tokens", tensors, {"base": base})

    @classmethod
    def load(cls, folder: Path, name: str, base: str) -> "Tokenizer":
        tensors, settings = tensor_files.load(tokens_file(folder, name), "tokens")
        if settings.get("base") != base:
            raise SataError(
                f"The {name} tokens in {folder} are for other weights: "
                "train them again with `sata train --stage tokens`."
            )
        tokenizer = cls(len(tensors["projection"]))
        for layer, codes in zip(tokenizer.quantizer.layers, tensors.pop("codebooks"), strict=True):
            layer.codebook = codes
        tokenizer.load_state_dict(tensors, strict=False)
        return tokenizer.eval().requires_grad_(False)


def neighbours(points: Tensor) -> Tensor:
    """[B, T, TAPS * n]: the points around each frame, from points [B, S, n]."""
    padded = functional.pad(points.mT, (0, TAPS // 2), "replicate").mT
    return padded[:, LEAD_IN - TAPS // 2 :].unfold(1, TAPS, 1).flatten(2)


def dequantize(codebooks: Tensor, tokens: Tensor) -> Tensor:
    """The sum [..., n] of the codes for the first levels' tokens [..., levels]."""
    return codebooks[torch.arange(tokens.shape[-1], device=tokens.device), tokens].sum(dim=-2)


def nearest(codebooks: Tensor, news: Tensor, beam: int = 1) -> Tensor:
    """Tokens [N, levels] for vectors [N, n]. The library's search is too slow frame by frame."""
    rows = torch.arange(len(news), device=news.device)[:, None]
    left, tokens = news[:, None], rows.new_zeros(len(news), 1, 0)
    for codes in codebooks:
        misses = (left @ (-2 * codes.T)).add_(codes.square().sum(1))
        misses = misses.add_(left.square().sum(2, keepdim=True)).flatten(1)
        best = misses.topk(beam, largest=False).indices if beam > 1 else misses.argmin(1, True)
        left = left[rows, best // CODES] - codes[best % CODES]
        tokens = torch.cat([tokens[rows, best // CODES], best[..., None] % CODES], dim=2)
    return tokens[:, 0]


def tokens_file(folder: Path, name: str) -> Path:
    return folder / f"{name}-tokens.safetensors"
