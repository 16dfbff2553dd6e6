import pytest
import torch

from tongue_station.training.training_loop import TrainingSchedule, fit_temperature, run_training


def train_linear_model(checkpoint=None, stop_at=None):
    torch.manual_seed(0)
    net, steps = torch.nn.Linear(2, 1), iter(range(1000))

    def compute_loss(rng, size):
        if next(steps) == stop_at:
            raise KeyboardInterrupt
        x = torch.tensor(rng.normal(size=(size, 2)), dtype=torch.float32)
        return (net(x)[:, 0] - x @ torch.tensor([2.0, -1.0])).square().mean()

    run_training(
        net, compute_loss, TrainingSchedule(120, learning_rate=0.1, weight_decay=0), checkpoint
    )
    return net.weight[0].tolist()


def test_resumed_run_matches_uninterrupted_run(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train_linear_model(tmp_path / "run.pt", stop_at=70)
    assert (
        train_linear_model(tmp_path / "run.pt", stop_at=80)
        == train_linear_model()
        == pytest.approx([2, -1], abs=0.02)
    )


def test_fitted_temperature_matches_confidence_to_accuracy():
    logits, labels = torch.tensor([[1.0, 0.0]] * 10), torch.tensor([0] * 9 + [1])
    score = (logits[0] / fit_temperature(logits, labels)).softmax(0)[0]
    assert score.item() == pytest.approx(0.9, abs=0.01)
