mod work {
    pub struct Mixer(pub u32);

    impl Mixer {
        #[inline(always)]
        fn stir(&mut self) {
            self.0 = self.0.wrapping_mul(self.0) % 1000003 + 7;
        }
    }

    #[inline(never)]
    pub fn f<T: Default>(mut mixer: Mixer, steps: usize) -> (u32, T) {
        for _ in 0..steps {
            mixer.stir();
        }
        (mixer.0, T::default())
    }
}

fn main() {
    let count = std::env::args().count();
    let (x, _) = work::f::<[u8; 2]>(work::Mixer(count as u32), count * 20_000_000);
    println!("{}", x);
}
