node_of <- function(names, mig = FALSE) {
  data.frame(name = names, uuid = sprintf("GPU-a%d-rest", seq_along(names) - 1), mig = mig)
}
ordinals <- function(cards, visible = NA, order = "") predict_ordinals(cards, visible, order)
alike <- node_of(rep("Large", 4))
none <- rep(NA_integer_, 4)

test_that("cards of one model are numbered along the bus", {
  expect_identical(ordinals(alike), 0:3)
  expect_identical(ordinals(alike[0, ]), integer())
})

test_that("CUDA_VISIBLE_DEVICES hides and reorders cards, by index or by UUID", {
  expect_identical(ordinals(alike, "3,1"), c(NA, 1L, NA, 0L))
  expect_identical(ordinals(alike, "3, 1,"), c(NA, 1L, NA, 0L))
  expect_identical(ordinals(alike, "GPU-a3-rest,GPU-a1"), c(NA, 1L, NA, 0L))
})

test_that("the list ends at the first entry that names no single card", {
  for (visible in c("2,-1,0", "2,9,0", "2,x,0", "2,,0", "2,99999999999", "GPU-a2,GPU-a,GPU-a0")) {
    expect_identical(ordinals(alike, visible), c(NA, NA, 0L, NA), info = visible)
  }
  for (visible in c("", "-1", "NoDevFiles", "1,1", "MIG-a1", "\xff")) {
    expect_identical(ordinals(alike, visible), none, info = visible)
  }
})

test_that("unlike cards have no number until something fixes their order", {
  unlike <- node_of(c("Small", "Large", "Large", "Large"))
  expect_identical(ordinals(unlike), none)
  expect_identical(ordinals(unlike, "0,1"), none)
  expect_identical(ordinals(unlike, "1,0", order = "PCI_BUS_ID"), c(1L, 0L, NA, NA))
  expect_identical(ordinals(unlike, "GPU-a2,GPU-a0"), c(1L, NA, 0L, NA))
})

test_that("a card that cannot be opened takes no number", {
  alike[2, c("name", "uuid")] <- NA
  expect_identical(ordinals(alike), c(0L, NA, 1L, 2L))
  expect_identical(ordinals(alike, "GPU-a3"), c(NA, NA, NA, 0L))
})

test_that("beside a partitioned card, only UUIDs of whole cards fix the order", {
  partitioned <- node_of(rep("Large", 4), mig = c(FALSE, TRUE, FALSE, FALSE))
  expect_identical(ordinals(partitioned), none)
  expect_identical(ordinals(partitioned, "GPU-a0,GPU-a1"), none)
  expect_identical(ordinals(partitioned, "GPU-a2,GPU-a0"), c(1L, NA, 0L, NA))
})

test_that("a partition that is named first makes its card device 0", {
  cards <- node_of(rep("Large", 4), mig = c(FALSE, TRUE, TRUE, FALSE))
  partitions <- list(index = c(1L, 2L, 2L), uuid = c("MIG-b1", "MIG-c1", "MIG-c2"))
  named <- function(visible) predict_ordinals(cards, visible, "", partitions)
  for (visible in c("MIG-c2", "MIG-c1,MIG-c2", "MIG-c1,MIG-b1", "MIG-GPU-a2-rest/1/0")) {
    expect_identical(named(visible), c(NA, NA, 0L, NA), info = visible)
  }
  for (visible in c("MIG-c", "MIG-d1", "MIG-GPU-a0-rest/1/0", "MIG-GPU-a2", "GPU-a0,MIG-b1")) {
    expect_identical(named(visible), none, info = visible)
  }
})
