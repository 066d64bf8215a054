"""A sweep in PyTorch: all seeds in one batch and innermost, hand gradients, updates in place."""

from collections.abc import Callable

import torch
from serving import Job, serve


def prepare(job: Job) -> Callable[[], torch.Tensor]:
    patterns, rate = list(zip(torch.tensor(job["inputs"]).sin()[..., None], job["targets"], strict=True)), job["rate"]

    @torch.inference_mode()
    def work() -> torch.Tensor:
        first, second = torch.tensor(job["first"]).contiguous(), torch.tensor(job["second"]).contiguous()
        b_in, b_hidden, b_out = torch.ones_like(first[:, 0]), torch.ones_like(second), torch.ones_like(second[0])
        worst = torch.zeros_like(b_out)
        for turn in range(job["passes"] + 1):
            for heard, target in patterns:
                sent = b_in * heard
                net = first[0] * sent[0]
                for k in range(1, len(sent)):
                    net.addcmul_(first[k], sent[k])
                sine = net.sin()
                hidden = b_hidden * sine
                last = (second * hidden).sum(0)
                out = last.sin()
                error = target - b_out * out
                if turn == job["passes"]:
                    worst = torch.maximum(worst, error.abs())
                    continue
                at_out = rate * error * b_out * last.cos_()
                at_hidden = at_out * second
                at_net = net.cos_().mul_(at_hidden).mul_(b_hidden)
                b_in.addcmul_((first * at_net).sum(1), heard)
                first.addcmul_(sent[:, None], at_net)
                second.addcmul_(at_out, hidden)
                b_hidden.addcmul_(at_hidden, sine)
                b_out.addcmul_(error, out, value=rate)
        return worst

    return work


serve(prepare)
