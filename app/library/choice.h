#pragma once

#include <functional>

#include "downloader/control.h"
#include "downloader/environment.h"
#include "downloader/model_name.h"
#include "inference/platform/machine.h"

namespace dray::app {

enum class Purpose { Keep, Run };

// With its GPUs, which are neither checked nor timed.
Machine glanceAtMachine();

// The name to download in place of `name`. One that leaves the size open gets what is held already, or else what suits
// the machine, and a catalogue's label that has gone gets the nearest size. Throws Error; for Purpose::Run also if
// Dray cannot run the model. Where the Hub does not tell, the download is left to explain or retry.
hub::ModelName settleName(const hub::Environment& environment, const hub::ModelName& name, Purpose purpose,
                          const hub::Control& control = {}, const std::function<Machine()>& survey = glanceAtMachine);

// The same choice of a model to run, as its Offer::name, by which the queue knows it. Null where the Hub does not tell.
std::optional<std::string> settleOffer(const hub::Environment& environment, const hub::ModelName& name,
                                       const hub::Control& control);

}  // namespace dray::app
