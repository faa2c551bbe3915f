//! Sparse vectors, and sums over them that cost only as much as they touch.

use std::cell::RefCell;
use std::cmp::Ordering;

use bytemuck::{Pod, Zeroable};

use super::store::Lists;

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Cell {
    pub id: u32,
    pub weight: f32,
}

impl Cell {
    pub fn times(self, factor: f32) -> Self {
        Self { weight: self.weight * factor, ..self }
    }
}

pub fn best_first(a: &Cell, b: &Cell) -> Ordering {
    b.weight.total_cmp(&a.weight).then(a.id.cmp(&b.id))
}

pub fn length(cells: &[Cell]) -> f32 {
    cells.iter().map(|cell| cell.weight * cell.weight).sum::<f32>().sqrt()
}

/// The weight of an id among cells that are sorted by id.
pub fn weight_of(cells: &[Cell], id: u32) -> f32 {
    cells.binary_search_by_key(&id, |cell| cell.id).map_or(0.0, |at| cells[at].weight)
}

pub fn transpose(rows: &Lists<Cell>, columns: usize) -> Lists<Cell> {
    let mut starts = vec![0; columns + 1];
    for cell in rows.items.iter() {
        starts[cell.id as usize + 1] += 1;
    }
    for column in 0..columns {
        starts[column + 1] += starts[column];
    }

    let mut next = starts.clone();
    let mut items = vec![Cell::zeroed(); rows.items.len()];
    for row in 0..rows.len() {
        for cell in rows.get(row) {
            let place = &mut next[cell.id as usize];
            items[*place as usize] = Cell { id: row as u32, weight: cell.weight };
            *place += 1;
        }
    }
    Lists { starts: starts.into(), items: items.into() }
}

/// A dense vector that remembers where it was written, so that it is cheap to empty and use again.
pub struct Sum {
    values: Vec<f32>,
    touched: Vec<u32>,
}

thread_local! {
    /// The emptied buffers of dropped sums, kept so that a new sum need not allocate.
    static SPARE: RefCell<Vec<(Vec<f32>, Vec<u32>)>> = const { RefCell::new(Vec::new()) };
}

impl Sum {
    /// Zeros, for the ids below `size`.
    pub fn new(size: usize) -> Self {
        let (mut values, touched) = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        if values.len() < size {
            values = vec![0.0; size];
        }
        Self { values, touched }
    }

    pub fn add(&mut self, cells: &[Cell], factor: f32) {
        let mut count = self.touched.len();
        self.touched.resize(count + cells.len(), 0);
        let values = &mut self.values[..];
        let touched = &mut self.touched[..];
        for cell in cells {
            let value = &mut values[cell.id as usize];
            // Whether an id is new can't be predicted, so it is counted without a branch.
            touched[count] = cell.id;
            count += usize::from(value.to_bits() == 0);
            *value += cell.weight * factor;
        }
        self.touched.truncate(count);
    }

    pub fn get(&self, id: u32) -> f32 {
        self.values[id as usize]
    }

    pub fn remove(&mut self, id: u32) -> f32 {
        std::mem::take(&mut self.values[id as usize])
    }

    pub fn dot(&self, cells: &[Cell]) -> f32 {
        let values = &self.values[..];
        let (fours, rest) = cells.as_chunks::<4>();
        // Four sums do not wait for each other as one would.
        let (mut a, mut b, mut c, mut d) = (0.0, 0.0, 0.0, 0.0);
        for [first, second, third, fourth] in fours {
            a += values[first.id as usize] * first.weight;
            b += values[second.id as usize] * second.weight;
            c += values[third.id as usize] * third.weight;
            d += values[fourth.id as usize] * fourth.weight;
        }
        rest.iter().fold(a + b + c + d, |sum, cell| sum + values[cell.id as usize] * cell.weight)
    }

    /// Empties the sum, giving what was not zero.
    pub fn take(&mut self) -> Vec<Cell> {
        let values = &mut self.values[..];
        let take = |id: u32| Cell { id, weight: std::mem::take(&mut values[id as usize]) };
        let mut cells: Vec<_> = self.touched.drain(..).map(take).collect();
        cells.retain(|cell| cell.weight != 0.0);
        cells
    }
}

impl Drop for Sum {
    fn drop(&mut self) {
        for id in self.touched.drain(..) {
            self.values[id as usize] = 0.0;
        }
        let buffers = (std::mem::take(&mut self.values), std::mem::take(&mut self.touched));
        SPARE.with_borrow_mut(|spare| spare.push(buffers));
    }
}
