// The first pass of a SparseBlend: warps layers into the result, and keeps the levels that the second needs.
#include "stitch/blend/blend_cpu.h"
#include "stitch/blend/result_rows.h"
#include "stitch/blend/sparse_blend.h"
#include "stitch/warp/warp_cpu.h"

namespace pixmoor {

using kernels::float4;

class SparseBlend::Warper {
 public:
  /// `warps` has an entry for each layer, which is empty for those that are not to be warped now.
  Warper(const SparseBlend& blend, std::span<const std::optional<HostWarp>> warps)
      : blend_(blend),
        cells_(blend.cells_),
        outline_(blend.outline_),
        warps_(warps),
        type_(blend.plan_.shape.type),
        words_(static_cast<int>(element_bytes(type_))) {}

  void operator()(const Group* group) {
    group_ = group;
    for (place_ = 0; place_ < std::ssize(group->layers); ++place_) {
      layer_ = group->layers[place_];
      if (const std::optional<HostWarp>& warp = warps_[layer_]) add_layer(*warp);
    }
  }

 private:
  bool shows(int x, int y) const {
    return outline_.result_cells.holds(x, y) && outline_.has(layer_, x, y, BlendCells::shows);
  }
  bool feeds_blend(int x, int y) const {
    return cells_.at(x, y).is_blended() && outline_.has(layer_, x, y, BlendCells::reaches);
  }
  const Rect& layer_pixels() const { return outline_.layers[layer_].pixels; }

  void add_layer(const HostWarp& warp) {
    const int halo = blend_margin(cells_.fine_levels());
    wanted_.clear();
    warped_ = {};
    Rect blended;
    for_each_in(group_->cells, [&](int x, int y) {
      const bool feeds = feeds_blend(x, y);
      if (!feeds && !shows(x, y)) return;
      const Rect cell = cells_.pixels_of({x, y, 1, 1});
      if (feeds) blended = blended.hull(cell);
      wanted_.push_back(
          (feeds ? cell.grown(halo) : cell.intersection(blend_.part_)).intersection(layer_pixels()));
      warped_ = warped_.hull(wanted_.back());
    });
    if (warped_.empty()) return;
    warp_wanted(warp);
    const Rect& cells = group_->cells;
    for (int y = cells.y; y < cells.y + cells.height; ++y) {
      for (const bool has_owners : {false, true}) {
        const auto is_alike = [&](int i) {
          return shows(cells.x + i, y) && cells_.at(cells.x + i, y).needs_owners() == has_owners;
        };
        for_each_run(cells.width, is_alike, [&](int first, int count) {
          if (!has_owners) put_all(result_in({cells.x + first, y, count, 1}));
          for (int i = 0; i < count && has_owners; ++i) put_own(result_in({cells.x + first + i, y, 1, 1}));
        });
      }
    }
    if (!blended.empty()) reduce(blended);
  }

  std::uint32_t* pixel_at(int x, int y) {
    return &pixels_[static_cast<std::size_t>((y - warped_.y) * warped_.width + x - warped_.x) * words_];
  }

  // Warps the wanted part of each strip of rows, joining strips that have the same columns.
  void warp_wanted(const HostWarp& warp) {
    pixels_.resize(std::max<std::size_t>(pixels_.size(), warped_.area() * words_));
    Rect pending;
    const auto flush = [&] {
      if (!pending.empty()) warp_part_cpu(warp, pending, pixel_at(pending.x, pending.y), warped_.width);
    };
    for (int y = round_down(warped_.y, mesh_step); y < warped_.y + warped_.height; y += mesh_step) {
      Rect strip;
      for (const Rect& part : wanted_)
        strip = strip.hull(part.intersection({warped_.x, y, warped_.width, mesh_step}));
      if (!strip.empty() && strip.x == pending.x && strip.width == pending.width) {
        pending = pending.hull(strip);
      } else {
        flush();
        pending = strip;
      }
    }
    flush();
  }

  Rect result_in(const Rect& cells) const {
    return cells_.pixels_of(cells).intersection(blend_.part_).intersection(layer_pixels());
  }

  void put(int x, int y, int count) {
    put_layer_pixels(pixel_at(x, y), count, blend_.target_.shape(), blend_.target_at(x, y));
  }

  void put_all(const Rect& part) {
    for (int y = part.y; y < part.y + part.height && part.width > 0; ++y) {
      blend_.prefetch_below(part, y);
      put(part.x, y, part.width);
    }
  }

  void put_own(const Rect& part) {
    const int own = first_owner - place_;
    for (int y = part.y; y < part.y + part.height && part.width > 0; ++y) {
      blend_.prefetch_below(part, y);
      std::uint16_t* owners = blend_.owners_at(part.x, y);
      (words_ == 1 ? claim<1> : claim<2>)(pixel_at(part.x, y), part.width, own, owners);
      for_each_owned_run(owners, part.width, own,
                         [&](int first, int count) { put(part.x + first, y, count); });
    }
  }

  template <int Words>
  static void claim(const std::uint32_t* pixels, int count, int own, std::uint16_t* owners) {
    for (int i = 0; i < count; ++i) {
      const int mask = kernels::top_byte(pixels[Words * i]);
      const auto bid = static_cast<std::uint16_t>((mask > 0 ? own : 0) | (mask > 1 ? has_weight : 0));
      owners[i] = std::max(owners[i], bid);
    }
  }

  void reduce(const Rect& blended) {
    const int last = cells_.fine_levels();
    kernels::Patch fine = as_patch(blend_.at_level(warped_, 0));
    for (int level = 1; level <= last; ++level) {
      // The coarser levels need this many pixels round the cells, which is also enough for their rims.
      const int halo = blend_margin(last - level) - 2;
      const Rect part =
          blend_.at_level(blended, level).grown(halo).intersection(blend_.at_level(layer_pixels(), level));
      std::vector<float4>& coarse = levels_[level % 2];
      coarse.resize(std::max<std::size_t>(coarse.size(), part.area()));
      level == 1 ? reduce_cpu(pixels_.data(), type_, {fine, as_patch(part)}, coarse.data())
                 : reduce_cpu(levels_[1 - level % 2].data(), {fine, as_patch(part)}, coarse.data());
      fine = as_patch(part);
      for_each_in(group_->cells, [&](int x, int y) {
        if (feeds_blend(x, y))
          (level == last ? keep_coarse(x, y, coarse.data(), fine)
                         : keep_fine(x, y, level, coarse.data(), fine));
      });
    }
  }

  void keep_fine(int x, int y, int level, const float4* pixels, const kernels::Patch& patch) const {
    const auto is_near = [&](int layer) { return outline_.has(layer, x, y, BlendCells::is_near); };
    if (!outline_.result_cells.holds(x, y) || !cells_.at(x, y).has_seam() || !is_near(layer_)) return;
    const auto rank =
        static_cast<int>(std::ranges::count_if(std::span(group_->layers).first(place_), is_near));
    const Rect support = blend_.support_of(x, y, level);
    copy_patch(pixels, patch, blend_.fine_patch(x, y, rank, level), support, as_patch(support));
  }

  void keep_coarse(int x, int y, const float4* pixels, const kernels::Patch& patch) const {
    const Rect part =
        blend_.at_level(cells_.pixels_of({x, y, 1, 1}).intersection(layer_pixels()), cells_.fine_levels());
    copy_patch(pixels, patch, blend_.coarse_, part, blend_.levels_[0].layers[layer_].fine);
  }

  const SparseBlend& blend_;
  const BlendCells& cells_;
  const Outline& outline_;
  std::span<const std::optional<HostWarp>> warps_;
  ElementType type_;
  int words_;

  const Group* group_ = nullptr;
  int place_ = 0;  // the layer's, in the group
  int layer_ = 0;
  std::vector<Rect> wanted_;
  Rect warped_;  // their box, which `pixels_` holds
  std::vector<std::uint32_t> pixels_;
  std::array<std::vector<float4>, 2> levels_;
};

void SparseBlend::add(std::span<const Source> sources) {
  std::vector<std::optional<HostWarp>> warps(outline_.layers.size());
  for (std::size_t i = 0; i < warps.size(); ++i) {
    const PlannedLayer& layer = plan_.layers[outline_.layers[i].planned];
    const auto source = std::ranges::find(sources, layer.photo, &Source::photo);
    if (source == sources.end()) continue;
    warps[i].emplace(stream_, source->pixels, directions_, area_,
                     SeamMask{label_map_, layer.photo, layer.weighted});
  }
  std::vector<const Group*> groups;
  for (const Group& group : outline_.groups) {
    if (std::ranges::any_of(group.layers, [&](int layer) { return warps[layer].has_value(); }))
      groups.push_back(&group);
  }
  share_among_workers(groups, [&] { return Warper(*this, warps); });
}

}  // namespace pixmoor
