#pragma once

#include "fit/costs.hpp"

namespace mtritc {

/// What Davidson's method would cost, if that could be less than `rival`. To find out, it factors K
/// a little way, which a Factoring can go on from.
FactorPlan probe_davidson(const Path& path, const Task& task, double rival);

/// Gives Davidson's method the preconditioner that makes its task cheapest, as the task comes to be
/// known: it decides when K is factored, at which ridge, and how far.
class Factoring {
 public:
  explicit Factoring(const Path& path) : path_(path) {}

  /// Factors K now. Returns false if there is no room, or if K is not positive semi-definite.
  bool start(const Task& task);

  /// For a new basis. It keeps its factor if the workspace has, and otherwise starts.
  bool restart(const Task& task);

  /// Takes what is left before each step, and starts, grows or replaces the factor if that pays.
  /// Returns false as `start` does.
  bool review(const Task& task);

  /// The errors from now on are not those of the same solutions.
  void forget_errors() { errors_.clear(); }

  [[nodiscard]] bool started() const { return factor_ != nullptr; }

  /// The one that the factor was made for.
  [[nodiscard]] double ridge() const { return ridge_; }

  /// It preconditions a system with a far stronger ridge badly.
  [[nodiscard]] bool has_one_ridge() const { return factor_->form() == Form::triangular; }

  /// The preconditioned residuals of systems with these ridges.
  [[nodiscard]] Matrix corrections(const MatrixView& residuals, const Vector& ridges) const {
    return factor_->directions(residuals, ridges / ridge_);
  }

  /// The ridges have stopped moving, or nearly.
  [[nodiscard]] bool steady() const;

  /// The error has stopped falling on the present factor.
  [[nodiscard]] bool stalled() const;

 private:
  [[nodiscard]] double progress(Index steps) const;
  bool start_if_due(const Task& task);
  bool improve(Task task);
  bool grow(const Task& task);

  const Path& path_;
  Preconditioner* factor_ = nullptr;
  double ridge_ = 0;  // the factor's
  int factors_ = 0;
  double pace_ = 1;             // the steps that were taken, over those that were forecast
  std::vector<double> errors_;  // at each step since the factor last changed
  double last_centre_ = 0;      // of the task's ridges
  int steady_steps_ = 0;
};

}  // namespace mtritc
