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

} // namespace wirespeed
