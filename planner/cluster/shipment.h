#pragma once

#include <map>
#include <string>

namespace tenon::plan::cluster {

// The paths of some files on this machine, by their names in an installation: "bin/tenon".
using Shipment = std::map<std::string, std::string>;

// This program, and all the libraries and modules that it has loaded so far, apart from the C library. The
// coordinator opens a job's inputs and outputs before any task does, so that is all that the tasks need.
Shipment FilesInUse();

}  // namespace tenon::plan::cluster
