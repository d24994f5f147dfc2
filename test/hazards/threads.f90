! An uneven OpenMP loop from gfortran.
module mesh
  implicit none
contains
  subroutine relax(total)
    real(8), intent(inout) :: total
    integer :: row, i
    !$omp parallel do schedule(static) reduction(+:total) ! where: relax
    do row = 1, 2
      do i = 1, 10000000 * row**3
        total = total * 0.999d0 + 1
      end do
    end do
  end subroutine
end module

program threads
  use mesh
  implicit none
  real(8) :: total = 0
  call relax(total)
  print *, nint(total)
end program
