#pragma once

namespace warptrace {

// PTX that any driver of the last ten years compiles for any GPU since Maxwell.
//   selftest_add(a, b, sum, n)   sum[i] = a[i] + b[i], in floats
//   selftest_spin(ns, times)     runs for ns, and stores the GPU's own start and end times
//   selftest_empty()
constexpr const char* kSelftestPtx = R"(
.version 6.0
.target sm_50
.address_size 64

.visible .entry selftest_add(.param .u64 a, .param .u64 b, .param .u64 sum, .param .u32 n) {
  .reg .pred %outside;
  .reg .u32 %i, %n, %block, %width, %lane;
  .reg .u64 %offset, %a, %b, %sum;
  .reg .f32 %x, %y;
  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %lane, %tid.x;
  mad.lo.u32 %i, %block, %width, %lane;
  ld.param.u32 %n, [n];
  setp.ge.u32 %outside, %i, %n;
  @%outside ret;
  mul.wide.u32 %offset, %i, 4;
  ld.param.u64 %a, [a];
  ld.param.u64 %b, [b];
  ld.param.u64 %sum, [sum];
  add.u64 %a, %a, %offset;
  add.u64 %b, %b, %offset;
  add.u64 %sum, %sum, %offset;
  ld.f32 %x, [%a];
  ld.f32 %y, [%b];
  add.f32 %x, %x, %y;
  st.f32 [%sum], %x;
  ret;
}

.visible .entry selftest_spin(.param .u64 ns, .param .u64 times) {
  .reg .pred %early;
  .reg .u64 %start, %now, %until, %times;
  ld.param.u64 %until, [ns];
  ld.param.u64 %times, [times];
  mov.u64 %start, %globaltimer;
  add.u64 %until, %until, %start;
again:
  mov.u64 %now, %globaltimer;
  setp.lt.u64 %early, %now, %until;
  @%early bra again;
  st.u64 [%times], %start;
  st.u64 [%times+8], %now;
  ret;
}

.visible .entry selftest_empty() {
  ret;
}
)";

}  // namespace warptrace
