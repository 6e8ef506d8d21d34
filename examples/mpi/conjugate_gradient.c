/* Solves Poisson's equation on a cube by conjugate gradients:  conjugate_gradient EDGE ITERATIONS
 *
 * Each rank owns EDGE^3 points. An iteration swaps six faces and sums two numbers over all ranks,
 * so with small blocks it is bound by latency, as a solver is at the limit of strong scaling. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { AXES = 3, SIDES = 2 * AXES, LONGEST_EDGE = 512 };

/* Arrays have a layer of neighbours' points all round, which is zero beyond the cube. */
static int edge, points, step[AXES];
static MPI_Comm grid;
static int neighbour[SIDES];
static MPI_Datatype face[AXES];

static void divide_cube(void) {
  int ranks, extents[AXES] = {0}, periodic[AXES] = {0};
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, AXES, extents);
  MPI_Cart_create(MPI_COMM_WORLD, AXES, extents, periodic, 0, &grid);
  points = 1;
  for (int axis = AXES - 1; axis >= 0; axis--) {
    const int sizes[AXES] = {edge + 2, edge + 2, edge + 2};
    int subsizes[AXES] = {edge, edge, edge}, starts[AXES] = {1, 1, 1};
    subsizes[axis] = 1;
    starts[axis] = 0;
    MPI_Type_create_subarray(AXES, sizes, subsizes, starts, MPI_ORDER_C, MPI_DOUBLE, &face[axis]);
    MPI_Type_commit(&face[axis]);
    MPI_Cart_shift(grid, axis, 1, &neighbour[2 * axis], &neighbour[2 * axis + 1]);
    step[axis] = points;
    points *= edge + 2;
  }
}

static void swap_faces(double* values) {
  MPI_Request requests[2 * SIDES];
  for (int side = 0; side < SIDES; side++) {
    const int axis = side / 2, upper = side % 2;
    MPI_Irecv(values + (upper ? edge + 1 : 0) * step[axis], 1, face[axis], neighbour[side],
              side ^ 1, grid, &requests[side]);
    MPI_Isend(values + (upper ? edge : 1) * step[axis], 1, face[axis], neighbour[side], side, grid,
              &requests[SIDES + side]);
  }
  MPI_Status statuses[2 * SIDES];
  MPI_Waitall(2 * SIDES, requests, statuses);
}

/* The index of the rank's own point number `n`. */
static int own_point(int n) {
  return (n / edge / edge + 1) * step[0] + (n / edge % edge + 1) * step[1] + n % edge + 1;
}

static double sum_over_ranks(double own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_SUM, grid);
  return own;
}

/* Returns the residual's norm, as a fraction of the first. */
static double solve(int iterations) {
  const int own_points = edge * edge * edge;
  int* own = calloc((size_t)own_points, sizeof *own);
  double* solution = calloc(4 * (size_t)points, sizeof *solution);
  if (own == NULL || solution == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
  double *residual = solution + points, *direction = residual + points,
         *product = direction + points;
  for (int n = 0; n < own_points; n++) {
    own[n] = own_point(n);
    residual[own[n]] = direction[own[n]] = 1;
  }
  const double first_square = sum_over_ranks(own_points);
  double square = first_square;

  MPI_Pcontrol(1);
  for (int iteration = 0; iteration < iterations && square > 0; iteration++) {
    swap_faces(direction);
    double curvature = 0, next_square = 0;
    for (int n = 0; n < own_points; n++) {
      const int i = own[n];
      product[i] = SIDES * direction[i];
      for (int axis = 0; axis < AXES; axis++)
        product[i] -= direction[i - step[axis]] + direction[i + step[axis]];
      curvature += direction[i] * product[i];
    }
    const double length = square / sum_over_ranks(curvature);
    for (int n = 0; n < own_points; n++) {
      const int i = own[n];
      solution[i] += length * direction[i];
      residual[i] -= length * product[i];
      next_square += residual[i] * residual[i];
    }
    next_square = sum_over_ranks(next_square);
    for (int n = 0; n < own_points; n++)
      direction[own[n]] = residual[own[n]] + next_square / square * direction[own[n]];
    square = next_square;
  }
  MPI_Pcontrol(0);
  free(solution);
  free(own);
  return sqrt(square / first_square);
}

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  edge = argc == 3 ? atoi(argv[1]) : 0;
  if (edge < 1 || edge > LONGEST_EDGE) {
    if (rank == 0) fprintf(stderr, "usage: conjugate_gradient EDGE ITERATIONS\n");
    MPI_Finalize();
    return 2;
  }
  divide_cube();
  const double residual = solve(atoi(argv[2]));
  if (rank == 0) printf("residual=%.6e\n", residual);
  MPI_Finalize();
  return 0;
}
