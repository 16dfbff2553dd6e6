"""The first stages of MobileNetV3-Large (Howard et al. 2019), with timm's parameter names."""

from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional


class _Block(NamedTuple):
    kernel: int
    hidden: int
    out: int
    se_width: int = 0


_STAGES = (
    (_Block(3, 64, 24), _Block(3, 72, 24)),
    (_Block(5, 72, 40, 24), _Block(5, 120, 40, 32), _Block(5, 120, 40, 32)),
    (_Block(3, 240, 80), _Block(3, 200, 80), _Block(3, 184, 80), _Block(3, 184, 80)),
    (_Block(3, 480, 112, 120), _Block(3, 672, 112, 168)),
    (_Block(5, 672, 160, 168),),
)
_FINAL_BLOCKS = (_Block(5, 960, 160, 240),) * 2
FEATURE_WIDTHS = (16, 24, 40, 112, 160)
"""Channel counts of the feature maps at strides 2, 4, 8, 16 and 32."""


def _create_depthwise(channels: int, kernel: int, stride: int) -> nn.Conv2d:
    return nn.Conv2d(channels, channels, kernel, stride, kernel // 2, groups=channels, bias=False)


class _SqueezeExcite(nn.Module):
    def __init__(self, channels: int, se_channels: int) -> None:
        super().__init__()
        self.conv_reduce = nn.Conv2d(channels, se_channels, 1)
        self.conv_expand = nn.Conv2d(se_channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        pooled = self.conv_reduce(x.mean((2, 3), keepdim=True)).relu()
        return x * functional.hardsigmoid(self.conv_expand(pooled))


class _Separable(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv_dw = _create_depthwise(channels, 3, 1)
        self.bn1 = nn.BatchNorm2d(channels)
        self.conv_pw = nn.Conv2d(channels, channels, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(channels)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.bn2(self.conv_pw(self.bn1(self.conv_dw(x)).relu_()))


class _InvertedResidual(nn.Module):
    def __init__(self, channels: int, block: _Block, stride: int, act: nn.Module) -> None:
        super().__init__()
        self.conv_pw = nn.Conv2d(channels, block.hidden, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(block.hidden)
        self.conv_dw = _create_depthwise(block.hidden, block.kernel, stride)
        self.bn2 = nn.BatchNorm2d(block.hidden)
        self.se = _SqueezeExcite(block.hidden, block.se_width) if block.se_width else nn.Identity()
        self.conv_pwl = nn.Conv2d(block.hidden, block.out, 1, bias=False)
        self.bn3 = nn.BatchNorm2d(block.out)
        self.act = act
        self.shortcut = stride == 1 and channels == block.out

    def forward(self, x: Tensor) -> Tensor:
        y = self.act(self.bn1(self.conv_pw(x)))
        y = self.se(self.act(self.bn2(self.conv_dw(y))))
        y = self.bn3(self.conv_pwl(y))
        return x + y if self.shortcut else y


class MobileNetBackbone(nn.Module):
    """MobileNetV3-Large, truncated after its first block at stride 32 unless `full_depth`."""

    def __init__(self, *, full_depth: bool = False) -> None:
        super().__init__()
        channels = FEATURE_WIDTHS[0]
        self.conv_stem = nn.Conv2d(3, channels, 3, 2, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(channels)
        self.blocks = nn.ModuleList([nn.Sequential(_Separable(channels))])
        stages = (*_STAGES[:-1], _STAGES[-1] + _FINAL_BLOCKS) if full_depth else _STAGES
        for stage_index, stage in enumerate(stages):
            act = nn.ReLU(inplace=True) if stage_index < 2 else nn.Hardswish(inplace=True)
            layers = nn.Sequential()
            for index, block in enumerate(stage):
                stride = 2 if index == 0 and stage_index != 3 else 1
                layers.append(_InvertedResidual(channels, block, stride, act))
                channels = block.out
            self.blocks.append(layers)

    def forward(self, x: Tensor) -> list[Tensor]:
        """Return one feature map per entry of `FEATURE_WIDTHS`, highest resolution first."""
        x = functional.hardswish(self.bn1(self.conv_stem(x)))
        maps = []
        for stage in self.blocks:
            x = stage(x)
            maps.append(x)
        del maps[3]  # two stages share stride 16
        return maps


def conv_bn_relu(channels: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    """Return a padded convolution followed by batch normalisation and ReLU."""
    conv = nn.Conv2d(channels, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
