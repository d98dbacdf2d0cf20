#pragma once

#include <stdexcept>

namespace wirespeed {

/// A failure that the caller's input did not cause: a full disk, a lost device. The program exits with 1.
class Error : public std::runtime_error {
  public:
    using std::runtime_error::runtime_error;
};

/// Bad usage or bad input. The message names the file, the member and the cause. The program exits with 2.
class InputError : public Error {
  public:
    using Error::Error;
};

/// Bad input that is the job's own, so that no other frame would fare better: a memory budget that is too small, a
/// model that does not fit the preset.
class SetupError : public InputError {
  public:
    using InputError::InputError;
};

} // namespace wirespeed
