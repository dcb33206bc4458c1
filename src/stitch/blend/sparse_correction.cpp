// The second pass of a SparseBlend: blends the coarse levels, and adds each cell's correction to the result.
#include "stitch/blend/blend_cpu.h"
#include "stitch/blend/result_rows.h"
#include "stitch/blend/sparse_blend.h"

namespace pixmoor {
namespace {

using kernels::float4;

/// A level of one cell.
using Pixels = std::vector<float4>;

float4 plus(const float4& a, const float4& b, float factor) {
  return {a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor, a.w + b.w * factor};
}

float4* with_room(Pixels& pixels, const Rect& part) {
  pixels.resize(std::max<std::size_t>(pixels.size(), part.area()));
  return pixels.data();
}

}  // namespace

class SparseBlend::Corrector {
 public:
  Corrector(const SparseBlend& blend, const float4* blended)
      : blend_(blend), cells_(blend.cells_), outline_(blend.outline_), blended_(blended) {}

  void operator()(const Group& group) {
    for_each_in(group.cells.intersection(outline_.result_cells), [&](int x, int y) {
      if (cells_.at(x, y).is_blended() && cells_.at(x, y).showing > 0) correct(group, x, y);
    });
  }

 private:
  /// A layer that is near the cell.
  struct Member {
    int layer = 0;
    int owner = 0;
    bool shows = false;
    const float4* gaussian = nullptr;  // at the present level, as is `correction`
    Pixels correction;
    Pixels scratch;
  };

  std::span<Member> members() { return std::span(members_).first(count_); }

  void correct(const Group& group, int x, int y) {
    count_ = 0;
    for (int place = 0; place < std::ssize(group.layers); ++place) {
      const int layer = group.layers[place];
      if (!outline_.has(layer, x, y, BlendCells::is_near)) continue;
      if (count_ == members_.size()) members_.emplace_back();
      Member& member = members_[count_++];
      member.layer = layer;
      member.owner = first_owner - place;
      member.shows = outline_.has(layer, x, y, BlendCells::shows);
    }
    const bool has_seam = cells_.at(x, y).has_seam();
    support_ = blend_.support_of(x, y, cells_.fine_levels());
    start_from_coarse_blend();
    if (!has_seam && std::ranges::all_of(members(), [&](const Member& own) { return is_negligible(own); }))
      return;
    for (int level = cells_.fine_levels() - 1; level > 0; --level) {
      const Rect finer = blend_.support_of(x, y, level);
      for (Member& member : members()) {
        if (!member.shows) continue;
        expand(member.correction.data(), finer, expanded_);
        std::swap(member.correction, expanded_);
      }
      if (has_seam) add_detail(x, y, level, finer);
      support_ = finer;
    }
    for (const Member& member : members()) {
      if (member.shows && !is_negligible(member)) apply(member, x, y);
    }
  }

  void expand(const float4* coarse, const Rect& finer, Pixels& target) const {
    expand_cpu(coarse, {as_patch(finer), as_patch(support_)}, with_room(target, finer));
  }

  // Where no member has weight, the coarse blend may be of levels that were left out.
  void start_from_coarse_blend() {
    const BlendLevel& level = blend_.levels_[0];
    const auto count = static_cast<int>(support_.area());
    sums_.assign(count, {});
    for (Member& member : members()) {
      member.gaussian = with_room(member.scratch, support_);
      copy_patch(blend_.coarse_, level.layers[member.layer].fine, member.scratch.data(), support_,
                 as_patch(support_));
      for (int i = 0; i < count; ++i) sums_[i].w += member.gaussian[i].w;
    }
    copy_patch(blended_, level.area, with_room(expanded_, support_), support_, as_patch(support_));
    for (Member& member : members()) {
      float4* correction = with_room(member.correction, support_);
      for (int i = 0; i < count; ++i)
        correction[i] = sums_[i].w > 0 ? plus(expanded_[i], member.gaussian[i], -1) : float4{};
    }
  }

  // Adds the weighted mean of the Laplacians, less each member's own. They are kept in the members' scratch.
  void add_detail(int x, int y, int level, const Rect& finer) {
    const auto count = static_cast<int>(finer.area());
    sums_.assign(count, {});
    for (int rank = 0; Member & member : members()) {
      expand(member.gaussian, finer, expanded_);
      std::swap(member.scratch, expanded_);
      const float4* gaussian = member.gaussian = blend_.fine_patch(x, y, rank++, level);
      float4* laplacian = member.scratch.data();
      for (int i = 0; i < count; ++i) {
        float4 detail = plus(gaussian[i], laplacian[i], -1);
        detail.w = 1;
        laplacian[i] = detail;
        sums_[i] = plus(sums_[i], detail, gaussian[i].w);
      }
    }
    for (Member& member : members()) {
      for (int i = 0; i < count && member.shows; ++i) {
        if (sums_[i].w == 0) continue;
        member.correction[i] =
            plus(plus(member.correction[i], member.scratch[i], -1), sums_[i], 1 / sums_[i].w);
      }
    }
  }

  // EXPAND only averages, so a small correction stays small.
  bool is_negligible(const Member& member) const {
    const float most = negligible_colour(blend_.plan_.shape.type);
    return std::all_of(
        member.correction.begin(), member.correction.begin() + support_.area(), [most](const float4& change) {
          return std::max({std::abs(change.x), std::abs(change.y), std::abs(change.z)}) <= most;
        });
  }

  void apply(const Member& member, int cell_x, int cell_y) {
    const Rect part = cells_.pixels_of({cell_x, cell_y, 1, 1}).intersection(blend_.part_);
    expand(member.correction.data(), blend_.at_level(part, 0), expanded_);
    const bool has_owners = cells_.at(cell_x, cell_y).needs_owners();
    for (int row = 0; row < part.height; ++row) {
      const auto add_run = [&](int first, int count) {
        add_colours(&expanded_[row * part.width + first], count, blend_.target_.shape(),
                    blend_.target_at(part.x + first, part.y + row));
      };
      blend_.prefetch_below(part, part.y + row);
      has_owners
          ? for_each_owned_run(blend_.owners_at(part.x, part.y + row), part.width, member.owner, add_run)
          : add_run(0, part.width);
    }
  }

  const SparseBlend& blend_;
  const BlendCells& cells_;
  const Outline& outline_;
  const float4* blended_;

  std::vector<Member> members_;  // those after the first `count_` only keep their memory
  std::size_t count_ = 0;
  Rect support_;  // at the present level
  Pixels sums_;
  Pixels expanded_;
};

void SparseBlend::finish() const {
  blend_levels_cpu(stream_, levels_);
  const float4* blended = levels_[0].blended.on_cpu(stream_).data();
  share_among_workers(outline_.groups, [&] { return Corrector(*this, blended); });
}

}  // namespace pixmoor
