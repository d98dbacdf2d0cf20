#pragma once

/// The units of Wire-Cell's files, used throughout: millimetre, nanosecond, MeV and positron charge are 1.
/// Multiply by a unit to enter the system, and divide by one to leave it.
namespace wirespeed::units {

inline constexpr double mm = 1;
inline constexpr double cm = 10 * mm;
inline constexpr double m = 1000 * mm;

inline constexpr double ns = 1;
inline constexpr double us = 1e3 * ns;
inline constexpr double ms = 1e6 * ns;
inline constexpr double s = 1e9 * ns;
inline constexpr double megahertz = 1 / us;

inline constexpr double volt = 1e-6;
inline constexpr double millivolt = 1e-3 * volt;
inline constexpr double femtocoulomb = 6241.50965;

inline constexpr double degree = 0.017453292519943295;

} // namespace wirespeed::units
